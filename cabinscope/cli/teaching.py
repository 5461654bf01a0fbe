"""Commands that lead from reviewed segments to a better bundle."""

import json
from dataclasses import asdict
from typing import Annotated

import typer

from cabinscope.cli import arguments as given
from cabinscope.cli import output, progress
from cabinscope_core.settings import Settings

WORSE = 3
"""The exit status that tells a worse bundle from an error."""


def export(
    folder: given.FolderOption,
    track: Annotated[list[str] | None, typer.Option(help="Only the reviews of this track; can be repeated.")] = None,
    tenant: given.TenantOption = None,
) -> None:
    """Write the reviewed spans, with their video, as a folder that `train` takes. Run it where the cluster is."""
    from cabinscope import exporting

    settings = Settings.from_environment()
    with progress.bar("Exporting") as advance:
        done = exporting.export(settings, given.tenant_here(settings, tenant), given.listed(track), folder, advance)
    output.print_table(
        ("Label", "Seconds"), ((label, f"{total:.0f}") for label, total in sorted(done.seconds_by_label.items()))
    )
    output.say(f"Wrote {folder}, from {output.counted(done.drivers, 'driver')}.")
    if done.trips_without_video:
        output.say(f"Left out {output.counted(done.trips_without_video, 'trip')} whose video is gone.")
    if "normal" not in done.seconds_by_label:
        output.say("Training also needs normal driving: dismiss false segments, or mark spans as normal.")


def compare(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The bundle in use: a folder, or `starter`.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The bundle that might replace it.")],
    data: given.DataArgument,
    labels: given.LabelsOption = None,
    background: given.BackgroundOption = None,
    track: given.TrackOption = None,
    as_json: given.JsonOption = False,
) -> None:
    """Measure two bundles on drivers that neither was trained on. Exits with 3 if the new one is worse."""
    from cabinscope import comparing
    from cabinscope_core.bundle import Bundle

    with progress.bar("Comparing") as advance:
        old_bundle, new_bundle = Bundle.open(old), Bundle.open(new)
        dataset = given.read_dataset(data, labels, background, track, [old_bundle, new_bundle])
        found = comparing.compare(old_bundle, new_bundle, dataset, track, advance)
    if as_json:
        print(json.dumps(asdict(found) | {"worse": bool(found.worse)}))
    else:
        both = found.old, found.new
        rows = [
            ("Recall", *(f"{each.recall:.3f}" for each in both)),
            *(
                (f"  {label} ({count})", *(f"{each.recall_by_label.get(label, 0):.3f}" for each in both))
                for label, count in found.segments_by_label.items()
            ),
            ("False segments an hour", *(f"{each.false_segments_per_hour:.1f}" for each in both)),
        ]
        output.print_table(("", "Old", "New"), rows)
        drivers = output.counted(len(found.drivers), "unseen driver")
        output.say(f"On {output.clock(found.seconds)} of labelled video, from {drivers}.")
    output.notes.print(
        f"The new bundle is {'worse: it ' + ' and '.join(found.worse) if found.worse else 'no worse'}.", soft_wrap=True
    )
    if found.worse:
        raise typer.Exit(WORSE)
