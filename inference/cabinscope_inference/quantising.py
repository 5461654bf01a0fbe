"""Calibrates a trained network for INT8 on clips of its own data, with NNCF."""

import io
import logging
import tempfile
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

import nncf
import openvino
from torch import nn

from cabinscope_core.windows import Pixels
from cabinscope_inference.models.videomae import VideoMae
from cabinscope_inference.runtimes import cpu


def quantise(network: nn.Module, clips: Sequence[Pixels], path: Path) -> None:
    """Write the quantised network as a file of a bundle. It holds ranges of values, and no picture."""
    nncf.set_log_level(logging.ERROR)
    # Weights of 7 bits, which cannot overflow on a processor without VNNI.
    advanced, options = nncf.AdvancedQuantizationParameters(overflow_fix=nncf.OverflowFix.ENABLE), {}
    if isinstance(network.body, VideoMae):
        advanced.smooth_quant_alphas.matmul = 0.7
        # These cost next to nothing: the merging of runs, and the layers after the mean, which NNCF's smoothing ruins.
        last = network.body.transformer.config.num_hidden_layers - 1
        cheap = nncf.Scope(patterns=[rf".*(aten::matmul|layer\.{last}\.output|fc_norm|classifier)"])
        options = {"model_type": nncf.ModelType.TRANSFORMER, "ignored_scope": cheap}
    with redirect_stdout(io.StringIO()):  # NNCF's progress bars have no switch.
        quantised = nncf.quantize(
            cpu.traced(network, clips[0].shape),
            nncf.Dataset([clip[None] for clip in clips]),
            preset=nncf.QuantizationPreset.MIXED,
            subset_size=len(clips),
            advanced_parameters=advanced,
            **options,
        )
    with tempfile.TemporaryDirectory() as folder:
        openvino.save_model(quantised, Path(folder, cpu.FILES[0]), compress_to_fp16=False)
        cpu.pack(Path(folder), path)
