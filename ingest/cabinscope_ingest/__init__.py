"""Video to clips: decoding, sampling and alignment, and the storage of video."""

import sys

# This must hold before OpenVINO is imported, since it reports its own import.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
