"""Clips to scores: the models, their runtimes, and TorchServe."""

import os
import sys

# These must hold before the libraries are imported. OpenVINO reports its own import, and it and NNCF fall
# back to a silent stand-in when their telemetry package cannot be loaded.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
