"""Training, through its Python entry points, on a ball that is there or not."""

import json
import shutil

import pytest
import torch
from safetensors.torch import load_file, save_file
from transformers import VideoMAEConfig, VideoMAEForPreTraining

import cabinscope
from cabinscope_core.errors import InputError
from cabinscope_core.settings import Settings
from cabinscope_core.views import View
from cabinscope_training import loop
from cabinscope_training.datasets import Dataset
from cabinscope_training.options import Options
from cabinscope_training.planning import sampling
from cabinscope_training.pretraining import pretrain, tube_mask
from cabinscope_training.training import train
from tests.support import videos

TINY = {"size": 32, "frames": 2, "batch": 8, "variation": 0.3}


def quiet(*_):
    pass


@pytest.fixture
def run(ball_data, tmp_path):
    def train_one(name="bundle", report=quiet, **options):
        chosen = Options(**{"shortcuts": False} | options)
        return train(Dataset.open(ball_data), chosen, tmp_path / name, Settings.from_environment(), report)[0]

    return train_one


def weights(bundle):
    return load_file(bundle.folder / "distraction.cabin.safetensors")


@pytest.mark.parametrize(
    "options",
    [
        {"model": "probe"},
        {"model": "videomae", "width": 32, "depth": 1, "epochs": 20, **TINY},
        *({"model": name, "width": 4, "epochs": 40, **TINY} for name in ("ds3d", "r3d", "r2plus1d", "p3d")),
    ],
    ids=lambda options: options["model"],
)
def test_each_model_learns_and_gives_a_bundle_that_analyze_takes(run, ball_video, own_cache, options):
    result = cabinscope.analyze({"any_name": ball_video}, bundle=run(**options).folder)
    assert [(each.label, each.start_s, each.end_s) for each in result.segments] == [("ball", 4, 8)]


def test_an_interrupted_run_resumes_and_ends_with_the_same_weights(run, tmp_path, monkeypatch):
    options, steps = {"model": "ds3d", "width": 4, "epochs": 3, **TINY}, []

    def interrupt_once(stage, done, total):
        if stage.startswith("Training"):
            steps.append(done)
            if len(steps) == 4:
                raise KeyboardInterrupt

    monkeypatch.setattr(loop, "SAVE_EVERY_S", 0)
    with pytest.raises(KeyboardInterrupt):
        run("resumed", interrupt_once, **options)
    with pytest.raises(InputError, match="another unfinished run"):
        run("resumed", **options, seed=1)
    resumed = run("resumed", interrupt_once, **options)
    assert steps == list(range(1, len(steps) + 1))
    torch.testing.assert_close(weights(resumed), weights(run("straight", **options)), atol=1e-4, rtol=0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["resumed", "straight"]


def test_a_checkpoint_in_the_published_format_is_the_start(run, tmp_path):
    shape = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    config = VideoMAEConfig(**shape, image_size=64, num_frames=4, use_mean_pooling=False, decoder_num_hidden_layers=1)
    published = {
        name.replace("query.bias", "q_bias").replace("value.bias", "v_bias"): torch.randn_like(tensor)
        for name, tensor in VideoMAEForPreTraining(config).state_dict().items()
    }
    folder = tmp_path / "published"
    config.save_pretrained(folder)
    (folder / "preprocessor_config.json").write_text(json.dumps({"image_mean": [0.5] * 3, "image_std": [0.4] * 3}))
    save_file(published, folder / "model.safetensors")
    options = {"model": "videomae", "start_from": str(folder), "epochs": 0.1, "learning_rate": 1e-9, **TINY}
    bundle, layer = run(**options), "videomae.encoder.layer.0.attention.attention"
    torch.testing.assert_close(weights(bundle)[f"body.transformer.{layer}.query.bias"], published[f"{layer}.q_bias"])
    assert bundle.tracks["distraction"].models["cabin"].std == (0.4, 0.4, 0.4)
    assert str(folder) in bundle.manifest.licence

    del published[f"{layer}.key.weight"]
    save_file(published, folder / "model.safetensors")
    with pytest.raises(InputError, match="lacks weights of the encoder"):
        run("second", **options)
    shutil.move(folder / "model.safetensors", folder / "pytorch_model.bin")
    with pytest.raises(InputError, match="pickled weights are never loaded"):
        run("third", **options)


def test_pretraining_lowers_its_loss_and_its_checkpoint_is_the_start(run, ball_video, tmp_path):
    losses = []

    def note(stage, *_):
        if "loss" in stage:
            losses.append(float(stage.split()[-1]))

    options = Options(model="videomae", width=32, depth=1, epochs=80, **TINY)
    pretrain([View(ball_video)], options, tmp_path / "start", Settings.from_environment(), note)
    assert sum(losses[-20:]) < sum(losses[:20])
    bundle = run(model="videomae", start_from=str(tmp_path / "start"), epochs=0.1, learning_rate=1e-9)
    name = "videomae.embeddings.patch_embeddings.projection.weight"
    torch.testing.assert_close(
        weights(bundle)[f"body.transformer.{name}"], load_file(tmp_path / "start/model.safetensors")[name]
    )


def test_a_tube_hides_the_same_patches_at_every_step():
    mask = tube_mask(batch=5, steps=3, patches=16).view(5, 3, 16)
    assert (mask == mask[:, :1]).all()
    assert (mask.sum(dim=2) == 12).all()


@pytest.mark.parametrize(
    ("model", "fps", "frames", "step_s"),
    [("ds3d", 30, 16, 1 / 30), ("ds3d", 60, 16, 1 / 30), ("ds3d", 8, 4, 1 / 8), ("videomae", 25, 16, 4 / 30)],
)
def test_sampling_is_the_papers_unless_the_video_is_too_slow(tmp_path, model, fps, frames, step_s):
    feed = sampling(Options(model=model), [View(videos.write(tmp_path / "a.mp4", 1, fps))])
    assert (feed.frames, feed.step_s) == (frames, pytest.approx(step_s))


def test_the_engagement_track_has_the_three_models_of_the_paper(run):
    region = {"view": "cabin", "crop": (0.2, 0, 0.8, 1)}
    bundle = run(model="ds3d", face=region, hands=region, recipe="paper", width=4, epochs=0.2, **TINY)
    models = {name: (spec.feed, spec.labels) for name, spec in bundle.tracks["engagement"].models.items()}
    assert models == {"engagement": ("face", ("da", "nda")), "da": ("hands", ("normal",)), "nda": ("hands", ("ball",))}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"model": "ds3d", "face": {"view": "cabin"}}, "both --face and --hands"),
        ({"model": "ds3d", "face": {"view": "dash"}, "hands": {"view": "cabin"}}, "unknown view dash"),
        ({"model": "ds3d", "face": {"view": "cabin"}, "hands": {"view": "cabin"}}, "has no face"),
        ({"model": "videomae", "size": 50}, "multiple of 8"),
        ({"model": "videomae", "view_weights": "paper"}, "AI City's labels"),
    ],
)
def test_options_that_cannot_work_are_refused_and_leave_nothing(run, tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        run(**options)
    assert not list(tmp_path.iterdir())
