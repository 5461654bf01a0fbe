"""Scores to one distribution a track, with each view's beside it."""
