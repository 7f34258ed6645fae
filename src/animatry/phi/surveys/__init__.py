"""One measure over a whole dataset: its recordings, their windows, the table and its tests."""
