"""The arithmetic of actual causation, on sets of units as bit masks.

A *table* has a row for each occurrence and a column for each purview, and at least `BLOCK` columns.
`reach[occurrence]` holds the units that the occurrence is connected to. No other unit changes its
ratio, so only the purviews within its reach are visited, and the rest of its row stays 0.

`(subset - units) & units` is the next subset of `units` in ascending order, and 0 after the last.
"""

TIE = 1e-10  # Strengths within this are equal, and one is positive only beyond it.
BLOCK = 4  # Purviews that differ only in the first two units are handled together.
