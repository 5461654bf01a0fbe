"""A seeded simulator: it draws a cabin from three views, and writes real video files with their labels."""
