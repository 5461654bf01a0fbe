import pytest

from cabinscope import Client
from cabinscope.cluster.supervisor import Cluster
from cabinscope_core.settings import Settings
from tests.support import videos
from tests.support.faults import KILLS, fault_run

pytestmark = pytest.mark.fleet

# Python runs this in every process of the cluster. It makes the model's worker die on a picture with much blue in it.
POISON = """
import os, sys
if "model_service_worker" in " ".join(sys.orig_argv):
    from cabinscope_inference.classifying import PromptClassifier
    score = PromptClassifier.__call__
    def crash(self, clips, with_face):
        if any(clip[..., 2].mean() > clip[..., 0].mean() + 50 for clip in clips):
            os._exit(1)
        return score(self, clips, with_face)
    PromptClassifier.__call__ = crash
"""


@pytest.mark.timeout(600)
def test_every_kind_of_fault_loses_and_doubles_nothing(tmp_path):
    report = fault_run(tmp_path, kills=2 * len(KILLS))
    assert report["trips"] >= 3
    for name in ("wrong_results", "lost_segments", "doubled_segments", "events_missed", "events_repeated"):
        assert report[name] == 0, report


def test_a_clip_that_kills_its_worker_becomes_unobserved_and_spares_its_batch(tmp_path, ball_bundle, monkeypatch):
    def draw(index):
        picture = videos.ball_scene((0, 4))(index)
        picture[..., 2] |= 255 * (50 <= index < 60)
        return picture

    (tmp_path / "sitecustomize.py").write_text(POISON)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with (
        Cluster(Settings.from_environment(bundle=str(ball_bundle)), any_ports=True) as cluster,
        Client(*cluster.addresses) as client,
    ):
        result = client.submit(videos.write(tmp_path / "a.mp4", 8, draw=draw))
    assert [(each.start_s, each.end_s, each.reason) for each in result.unobserved] == [(5, 6, "model_error")]
    assert [(each.start_s, each.end_s) for each in result.segments] == [(0, 4)]
