"""Gaussian measures of integration, the search for their minimum partition, and ΦID."""
