"""Trains the models of one track, and writes them as a bundle."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import numpy as numpy_tensors
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import cross_entropy

from cabinscope_core.bundle import Bundle, weights_name, write_bundle
from cabinscope_core.errors import InputError, invalid
from cabinscope_core.manifest import FORMAT, Manifest
from cabinscope_core.model_specs import NetworkModel, ProbeModel, PromptModel
from cabinscope_core.settings import Settings
from cabinscope_inference.loading import choose_device, load_encoder
from cabinscope_inference.models.videomae import VideoMae
from cabinscope_inference.networks import untrained
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_training.batches import Batches
from cabinscope_training.checkpoints import Checkpoint
from cabinscope_training.datasets import Dataset
from cabinscope_training.frames import Reel, Stretch, seconds_by_label
from cabinscope_training.loop import Loop, Report
from cabinscope_training.options import Architecture, Options
from cabinscope_training.planning import Plan, plan
from cabinscope_training.presets import SIMULATED_DRIVER
from cabinscope_training.probing import fit_probe
from cabinscope_training.speeding import Check, speed_up
from cabinscope_training.workspace import workspace


def train(
    data: Dataset, options: Options, output: Path, settings: Settings, report: Report, held_out: Collection[str] = ()
) -> tuple[Bundle, Check | None]:
    """The drivers that are held out serve only to check the shortcuts."""
    if not (dataset := data.without(held_out)).recordings:
        raise InputError("every driver is held out, which leaves nothing to train on")
    if options.start_from and options.model is not Architecture.VIDEOMAE:
        raise InputError("--from is for --model videomae")
    start = Checkpoint.open(options.start_from) if options.start_from else None
    try:
        planned = plan(dataset, options, start)
    except ValidationError as error:
        raise invalid("these options give no valid model", error) from error
    videos = [view for recording in dataset.recordings for view in recording.views]
    with workspace(output, videos, (planned, options, [each.spans for each in dataset.recordings])) as folder:
        loop = Loop(planned.recipe, choose_device(settings.device), options.seed, report)
        trainer = _Trainer(dataset, planned, start, loop, folder, settings.cache)
        # All of the data is checked before the first model is trained.
        examples = {model: trainer.stretches(model) for model in planned.lessons}
        for model, stretches in examples.items():
            trainer.train(model, stretches)
        simulated = all(driver.startswith(SIMULATED_DRIVER) for driver in dataset.drivers)
        origin = f", and that of {start.name}" if start else ""
        manifest = Manifest(
            format=FORMAT,
            name=output.absolute().name,
            licence="Apache-2.0" if simulated and not start else f"that of the training video{origin}",
            simulated=simulated,
            tracks={planned.name: planned.track},
        )
        if not options.shortcuts:
            return write_bundle(manifest, output, [folder]), None
        return speed_up(Bundle(folder, manifest, ""), planned.name, data, output, settings, report)


@dataclass(frozen=True)
class _Trainer:
    dataset: Dataset
    plan: Plan
    start: Checkpoint | None
    loop: Loop
    folder: Path
    cache: Path

    def stretches(self, model: str) -> list[Stretch]:
        """All that a model learns from."""
        spec, (view_name, targets) = self.plan.track.models[model], self.plan.lessons[model]
        found, detector = [], FaceDetector(self.cache)
        for number, recording in enumerate(self.dataset.recordings):
            for view in (each for each in recording.views if each.name == view_name):
                reel = Reel.extract(
                    view, self.plan.track.feeds[spec.feed], detector, self.folder / f"{spec.feed}-{number}.frames"
                )
                spans = [span for span in recording.disjoint_spans() if span.label in targets]
                found += [Stretch(reel, ticks, targets[span.label]) for span in spans for ticks in reel.ticks_in(span)]
            self.loop.report(f"Reading video for {model}", number + 1, len(self.dataset.recordings))
        for label, seconds in zip(spec.labels, seconds_by_label(found, len(spec.labels)), strict=True):
            if not seconds:
                lack = "face" if self.plan.track.feeds[spec.feed].follow_face else "usable picture"
                raise InputError(f"the view {view_name} has no {lack} in any span that is labelled {label}")
        return found

    def train(self, model: str, stretches: Sequence[Stretch]) -> None:
        spec, path = self.plan.track.models[model], self.folder / weights_name(self.plan.name, model)
        assert not isinstance(spec, PromptModel)
        if isinstance(spec, ProbeModel):
            encoder = load_encoder(spec, self.plan.track.feeds[spec.feed], self.loop.device, self.cache)
            head = fit_probe(encoder, stretches, len(spec.labels), partial(self.loop.report, f"Training {model}"))
            numpy_tensors.save_file(head._asdict(), path)
        else:
            weights = self._network(model, spec, stretches).state_dict()
            save_file({name: tensor.contiguous() for name, tensor in weights.items()}, path)

    def _network(self, model: str, spec: NetworkModel, stretches: Sequence[Stretch]) -> torch.nn.Module:
        recipe = self.loop.recipe
        torch.manual_seed(self.loop.seed)
        network = untrained(spec, self.plan.track.feeds[spec.feed])
        if self.start and isinstance(network.body, VideoMae):
            self.start.load_into(network.body.transformer)
        batches = Batches(stretches, len(spec.labels), recipe.batch, self.loop.seed, recipe.splice)
        offsets = batches.log_oversampling.to(self.loop.device)

        def loss(clips: Tensor, labels: Tensor) -> Tensor:
            return cross_entropy(network(clips).float() + offsets, labels, label_smoothing=recipe.label_smoothing)

        if len(spec.labels) > 1:  # With one label the probability is 1, whatever the weights.
            seconds = sum(each.seconds for each in stretches)
            self.loop.run(f"Training {model}", network, loss, batches, seconds, self.folder / f"{model}.state")
        return network
