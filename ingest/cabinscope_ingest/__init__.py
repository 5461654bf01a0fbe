"""Video to clips."""
