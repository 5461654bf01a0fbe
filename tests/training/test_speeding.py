import numpy as np
import pytest

import cabinscope
from cabinscope_core.settings import Settings
from cabinscope_training import shortcuts
from cabinscope_training.datasets import Dataset
from cabinscope_training.options import Options
from cabinscope_training.shortcuts import Shortcut
from cabinscope_training.speeding import speed_up
from cabinscope_training.training import train


def quiet(*_):
    pass


@pytest.fixture(scope="module")
def plain(ball_data, tmp_path_factory):
    tiny = {"size": 32, "frames": 4, "batch": 8, "variation": 0.3, "width": 32, "depth": 1, "epochs": 30}
    options, folder = Options(model="videomae", shortcuts=False, **tiny), tmp_path_factory.mktemp("plain") / "bundle"
    return train(Dataset.open(ball_data), options, folder, Settings.from_environment(), quiet, ["d3"])[0]


def test_safe_shortcuts_are_taken_after_a_check_on_other_drivers(plain, ball_data, ball_video, tmp_path, own_cache):
    arguments = (Dataset.open(ball_data), tmp_path / "fast", Settings.from_environment(), quiet)
    bundle, check = speed_up(plain, "distraction", *arguments)
    track = bundle.tracks["distraction"]
    assert (check.taken, check.windows, check.unseen_drivers) == ((Shortcut.TUBELETS, Shortcut.INT8), 8, True)
    assert (track.models["cabin"].int8, track.trained_on) == (True, ("d1", "d2"))
    assert [path.name for path in tmp_path.iterdir()] == ["fast"]
    (segment,) = cabinscope.analyze(ball_video, bundle=bundle.folder).segments
    assert (segment.start_s, segment.end_s) == (4, 8)


def test_a_shortcut_that_costs_accuracy_stays_off(plain, ball_data, tmp_path, own_cache, monkeypatch):
    """The INT8 network is spoilt on its way into the bundle."""
    from cabinscope_inference import quantising

    def badly(network, clips, path, quantise=quantising.quantise):
        for weights in network.body.transformer.classifier.parameters():
            weights.data *= -1
        quantise(network, np.zeros_like(clips[:1]), path)

    monkeypatch.setattr(quantising, "quantise", badly)
    arguments = (Dataset.open(ball_data), tmp_path / "fast", Settings.from_environment(), quiet)
    bundle, check = speed_up(plain, "distraction", *arguments)
    spec = bundle.tracks["distraction"].models["cabin"]
    assert (check.taken, spec.int8, spec.drop_below) == ((Shortcut.TUBELETS,), False, shortcuts.DROP_BELOW)
    assert check.tried[Shortcut.TUBELETS, Shortcut.INT8] < check.float32 - 0.01
    assert not list(bundle.folder.glob("*.int8.*"))
