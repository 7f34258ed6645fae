"""Recorded signals, from files, DataFrames and arrays. Loading never runs code."""
