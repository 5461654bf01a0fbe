"""What a first run fetches."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from safetensors.numpy import load_file, save

from cabinscope_core.bundle import Bundle
from cabinscope_inference import prompt_embeddings
from cabinscope_inference.heads import prompt_heads
from cabinscope_inference.models import hub

TENSORS = {
    "text_model.a": np.zeros(100_000, np.float32),
    "vision_model.a": np.arange(6, dtype=np.float32).reshape(2, 3),
    "vision_model.b": np.arange(5, dtype=np.int8),  # A file is sorted by type first, so this lies apart.
    "z": np.ones(3, np.float32),
}


@pytest.fixture
def server():
    """Serves one safetensors file. Under /whole it ignores ranges, and under /cut it hangs up early."""
    body, sent = save(TENSORS), []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            part = body if self.path == "/whole" else body[start : last + 1]
            self.send_response(200 if self.path == "/whole" else 206)
            if self.path != "/whole":
                self.send_header("Content-Range", f"bytes {start}-{last}/{len(body)}")
            self.send_header("Content-Length", str(len(part)))
            self.end_headers()
            sent.append(self.wfile.write(part[:-1] if self.path == "/cut" else part))

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}", sent
        running.shutdown()


def test_only_the_tower_that_is_needed_is_downloaded(server, tmp_path):
    url, sent = server
    with (tmp_path / "tower").open("wb") as file:
        hub.download_tensors(url, "vision_model.", file)
    np.testing.assert_equal(
        load_file(tmp_path / "tower"), {name: TENSORS[name] for name in TENSORS if "vision" in name}
    )
    assert sum(sent) < 1000


@pytest.mark.parametrize(("path", "cause"), [("/whole", "part of a file"), ("/cut", "complete message body")])
def test_the_wrong_bytes_are_never_taken_for_weights(server, tmp_path, path, cause):
    with (tmp_path / "tower").open("wb") as file, pytest.raises(Exception, match=cause):
        hub.download_tensors(server[0] + path, "vision_model.", file)


def test_the_starters_prompts_need_no_text_tower(tmp_path):
    track = Bundle.open().tracks["starter"]
    assert len(prompt_heads(track.models["siglip"], track.background, tmp_path)) == 2
    assert not list(tmp_path.iterdir())


@pytest.mark.fleet
def test_the_shipped_embeddings_are_those_of_the_prompts():
    """For one group with each encoder. The keys of the others are hashes of their sentences."""
    spec, shipped = Bundle.open().tracks["starter"].models["siglip"], load_file(prompt_embeddings.SHIPPED)
    groups = prompt_embeddings.label_groups(spec)
    assert len(shipped) == 2 * (len(groups) + 2)
    for encoder in spec.encoders:
        fresh = prompt_embeddings.embed(encoder, groups[:1])
        np.testing.assert_allclose(prompt_embeddings.embeddings(encoder, groups[:1], None), fresh, atol=1e-4)
