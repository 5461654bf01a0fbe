"""CPU time of `cabinscope analyze` beside the same model behind OpenCV and eager float32 torch.

Both are whole processes that score one frame a second of real 1080p30 footage. The stock build gets its best
settings: it converts only the frames that it scores, batches them, keeps to one thread, and does not load the text
tower.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks.measuring import CABINSCOPE, cost_of, encode, eval_data, footage, repeat


def stock(video: str) -> None:
    import cv2
    import numpy as np
    import torch
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    torch.set_num_threads(1)
    tower = transformers.SiglipVisionModel.from_pretrained("google/siglip2-base-patch16-224").eval()
    capture, frames, index = cv2.VideoCapture(video), [], 0
    while capture.grab():
        if index % 30 == 15:
            frames.append(cv2.resize(capture.retrieve()[1], (224, 224), interpolation=cv2.INTER_AREA)[..., ::-1])
        index += 1
    with torch.inference_mode():
        for batch in torch.from_numpy(np.stack(frames)).split(4):
            tower(pixel_values=batch.permute(0, 3, 1, 2) / 127.5 - 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=120)
    parser.add_argument("--stock", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.stock:
        return stock(arguments.stock)
    short = [*CABINSCOPE, "analyze", str(eval_data() / "footage" / "call.mp4")]
    cost_of(short)  # Fills the caches.
    with tempfile.TemporaryDirectory() as folder:
        video = repeat(encode(footage("phone.mp4", 1920, 1080), Path(folder, "drive.mp4")), arguments.seconds)
        ours = cost_of([*CABINSCOPE, "analyze", "--json", str(video)])
        theirs = cost_of([sys.executable, "-m", __spec__.name, "--stock", str(video)])
    figures = {
        "video_s": json.loads(ours.output)["duration_s"],
        "stock_cpu_s": theirs.cpu_s,
        "cabinscope_cpu_s": ours.cpu_s,
        "ratio": theirs.cpu_s / ours.cpu_s,
        "short_video_wall_s": cost_of(short).wall_s,
    }
    return print(json.dumps({name: round(value, 2) for name, value in figures.items()}))


if __name__ == "__main__":
    main()
