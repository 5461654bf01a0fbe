"""Builds the localizers that a bundle asks for."""

from functools import partial

from cabinscope_core.bundle import Bundle
from cabinscope_localization.localizer import Localizer
from cabinscope_localization.viterbi import ViterbiDecoder


def localizers_for(bundle: Bundle) -> dict[str, Localizer]:
    """One for each track of a new trip."""
    return {
        name: Localizer(name, track.labelling, partial(ViterbiDecoder, track.localizer, track.labelling), bundle.id)
        for name, track in bundle.tracks.items()
    }
