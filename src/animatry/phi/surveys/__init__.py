"""One measure over a whole study: its recordings, their windows, the table and its tests."""
