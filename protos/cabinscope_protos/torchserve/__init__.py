"""The one TorchServe call that the inference service makes."""
