"""Clips to scores: the models, their runtimes, and TorchServe."""

import os
import sys

# These must hold before the libraries are imported. OpenVINO reports its own import, and it and NNCF fall
# back to a silent stand-in when their telemetry package cannot be loaded.
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

# OpenVINO fails if its oneDNN is held to older instructions and it is not told the same.
if limit := os.environ.get("ONEDNN_MAX_CPU_ISA"):
    os.environ.setdefault("OV_CPU_MAX_ISA", limit)
