"""VideoMAE-B clips a second on a GPU, from uint8 in the host's memory to logits there.

It needs only torch, transformers, numpy and the `inference` folder. The weights are random, and so are the clips, in
which each clip has its own share of moving patches, unless `--clips` names real ones.
"""

import argparse
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

sys.path.insert(0, str(Path(__file__).parents[1] / "inference"))

from cabinscope_inference.models.classifier import Classifier
from cabinscope_inference.models.videomae import VideoMae
from cabinscope_inference.runtimes.cuda import TorchRuntime

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


def made_clips(count: int, size: int) -> np.ndarray:
    """A third of the tubelets start a run, on average, as in real cabin video."""
    random, side = np.random.default_rng(0), size // 16
    clips = random.integers(0, 256, (count, 16, size, size, 3), np.uint8)
    still = random.random((count, 1, side, side, 1)) > random.uniform(0.1, 0.4, (count, 1, 1, 1, 1))
    return np.where(still.repeat(16, axis=2).repeat(16, axis=3), clips[:, :1], clips)


def rate(run: Callable[[list[np.ndarray]], object], clips: list[np.ndarray], rounds: int) -> float:
    run(clips)
    started = time.perf_counter()
    for _ in range(rounds):
        run(clips)
    return round(rounds * len(clips) / (time.perf_counter() - started), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--clips", type=Path, help="a .npy file of uint8 [N, 16, size, size, 3]")
    for option, default in (("batch", 64), ("rounds", 10), ("size", 224), ("layers", 12)):
        parser.add_argument(f"--{option}", type=int, default=default)
    parser.add_argument("--drop-below", type=float, default=0.3)
    arguments = parser.parse_args()
    clips = list(np.load(arguments.clips) if arguments.clips else made_clips(arguments.batch, arguments.size))
    body = VideoMae(16, *clips[0].shape[:2], num_hidden_layers=arguments.layers)
    network, device = Classifier(body, MEAN, STD).eval().to(arguments.device), torch.device(arguments.device)

    def stock(bfloat16: bool) -> Callable[[list[np.ndarray]], torch.Tensor]:
        @torch.inference_mode()
        def run(batch: list[np.ndarray]) -> torch.Tensor:
            frames = (torch.from_numpy(np.stack(batch)).to(device) - network.mean) / network.std
            with torch.autocast(device.type, torch.bfloat16, bfloat16):
                return body.transformer(pixel_values=frames.permute(0, 1, 4, 2, 3)).logits.float().cpu()

        return run

    figures, exact = {}, stock(False)(clips).numpy()
    for name, bfloat16 in (("eager_float32", False), ("eager_bfloat16", True)):
        figures[name] = rate(stock(bfloat16), clips, arguments.rounds)
    for name, body.drop_below in (("dense", 0), ("tubelets_dropped", arguments.drop_below)):
        runtime = TorchRuntime(network, arguments.device)
        runtime.compile(clips[0].shape)
        figures[name] = rate(runtime, clips, arguments.rounds)
        figures[f"{name}_largest_error"] = round(float(np.abs(runtime(clips) - exact).max()), 4)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
