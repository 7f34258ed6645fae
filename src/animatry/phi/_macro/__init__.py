"""Grains: a network seen through macro units, and the search for the grain that suits it best.

A `Grain` says how macro units are made of micro units, and kernels take many as `Layouts`. Each
theory is reached through one door: IIT 3.0 by `_iit3.comparison`, and IIT 4.0 by `_iit4.bare` and
`TwoSided`. Kernels are imported on first use, because Numba is slow to load.
"""
