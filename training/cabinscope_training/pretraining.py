"""Masked-autoencoder training of VideoMAE on unlabelled video."""

from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor, nn
from transformers import VideoMAEConfig, VideoMAEForPreTraining, logging

from cabinscope_core.errors import InputError
from cabinscope_core.files import building
from cabinscope_core.model_specs import VideoMaeModel
from cabinscope_core.settings import Settings
from cabinscope_core.views import View
from cabinscope_inference.loading import choose_device
from cabinscope_inference.models.classifier import Classifier
from cabinscope_ingest.face_detector import FaceDetector
from cabinscope_training.batches import Batches
from cabinscope_training.frames import Reel, Stretch
from cabinscope_training.loop import Loop, Report
from cabinscope_training.options import Options
from cabinscope_training.planning import recipe, sampling, videomae_shape
from cabinscope_training.workspace import workspace

MASKED = 0.75
"""The share of patches that are hidden. VideoMAE's own 90% leaves a small picture only six of them."""


class MaskedAutoencoder(nn.Module):
    def __init__(self, config: VideoMAEConfig) -> None:
        super().__init__()
        self.transformer = VideoMAEForPreTraining(config)
        self._steps = config.num_frames // config.tubelet_size
        self._patches = self.transformer.videomae.embeddings.num_patches // self._steps

    def forward(self, clips: Tensor) -> Tensor:
        """[B, 3, T, H, W] to the error in rebuilding what was hidden."""
        mask = tube_mask(len(clips), self._steps, self._patches).to(clips.device)
        loss: Tensor = self.transformer(pixel_values=clips.transpose(1, 2), bool_masked_pos=mask).loss
        return loss


def tube_mask(batch: int, steps: int, patches: int) -> Tensor:
    """[B, steps * patches]. A patch is hidden at every step, so that no other frame gives it away."""
    return (torch.rand(batch, patches).argsort(dim=1) < round(MASKED * patches)).repeat(1, steps)


def pretrain(videos: list[View], options: Options, output: Path, settings: Settings, report: Report) -> None:
    """Write a checkpoint in transformers' format, for `train --from`."""
    feed, shape = sampling(options, videos), videomae_shape(options)
    loop = Loop(replace(recipe(options), jitter=0.5, splice=0), choose_device(settings.device), options.seed, report)
    with workspace(output, videos, options) as folder:
        stretches, detector = [], FaceDetector(settings.cache)
        for number, view in enumerate(videos):
            reel = Reel.extract(view, feed, detector, folder / f"{number}.frames")
            stretches += [Stretch(reel, ticks, 0) for ticks in reel.observed]
            report("Reading video", number + 1, len(videos))
        if not stretches:
            raise InputError("none of the videos has a usable picture")
        half = max(64, shape.hidden_size // 128 * 64)
        config = VideoMAEConfig(
            image_size=feed.size,
            num_frames=feed.frames,
            use_mean_pooling=False,
            decoder_hidden_size=half,
            decoder_intermediate_size=4 * half,
            decoder_num_attention_heads=half // 64,
            decoder_num_hidden_layers=max(1, shape.num_hidden_layers // 3),
            **shape.model_dump(),
        )
        torch.manual_seed(options.seed)
        autoencoder, defaults = MaskedAutoencoder(config), VideoMaeModel.model_fields
        network = Classifier(autoencoder, defaults["mean"].default, defaults["std"].default)
        batches = Batches(stretches, 1, loop.recipe.batch, options.seed, loop.recipe.splice)
        seconds = sum(each.seconds for each in stretches)
        loop.run("Pretraining", network, lambda clips, _: network(clips), batches, seconds, folder / "model.state")
        logging.disable_progress_bar()
        with building(output) as draft:
            autoencoder.transformer.to(memory_format=torch.contiguous_format).save_pretrained(draft)
