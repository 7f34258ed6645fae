"""Three ways to estimate information from rows: by counts, by covariances and by neighbours."""
