"""Data sets, training, evaluation and the simulator."""
