"""Reading TPMs and recordings from CSV, TSV, NPY and MATLAB files. Loading never runs code."""
