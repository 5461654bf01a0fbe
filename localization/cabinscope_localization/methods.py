"""Builds localizers from their settings."""

from functools import lru_cache, partial
from pathlib import Path

from cabinscope_core.bundle import Bundle, fitted_name
from cabinscope_core.manifest import Labelling, Merging, Method, Ranker, Viterbi
from cabinscope_localization.fitted import Fitted
from cabinscope_localization.localizer import Localizer
from cabinscope_localization.merging import MergingDecoder
from cabinscope_localization.ranking import RankingDecoder
from cabinscope_localization.runs import Decoder
from cabinscope_localization.viterbi import BACKGROUND_FLOOR, ViterbiDecoder

WITHOUT_FITTING: dict[str, Method] = {
    "argmax": Viterbi(start_cost=0, floor=BACKGROUND_FLOOR, skip_run_up=False),
    "merging": Merging(),
    "viterbi": Viterbi(),
}


def localizers_for(bundle: Bundle) -> dict[str, Localizer]:
    """One for each track of a new trip."""
    localizers = {}
    for name, track in bundle.tracks.items():
        fitted = None
        if isinstance(track.localizer, Ranker):
            fitted = _shared(bundle.folder / fitted_name(name), bundle.id)
            fitted.check_fits(track.labelling, f"the track {name}")
        localizers[name] = new_localizer(name, track.labelling, track.localizer, fitted, bundle.id)
    return localizers


def new_localizer(
    name: str, labelling: Labelling, method: Method, fitted: Fitted | None, bundle_id: str = ""
) -> Localizer:
    return Localizer(name, labelling, partial(new_decoder, labelling, method, fitted), method.min_confidence, bundle_id)


def new_decoder(labelling: Labelling, method: Method, fitted: Fitted | None) -> Decoder:
    if isinstance(method, Viterbi):
        return ViterbiDecoder(method, labelling)
    if isinstance(method, Merging):
        return MergingDecoder(method, labelling)
    assert fitted is not None
    return RankingDecoder(fitted, labelling)


@lru_cache(maxsize=16)
def _shared(path: Path, _bundle_id: str) -> Fitted:
    """All of a bundle's trips use one copy. The id tells a bundle from an earlier one in the same folder."""
    return Fitted.load(path)
