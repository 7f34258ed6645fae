"""What compiled code cannot raise: each lane keeps the number of the first check that failed."""

from typing import Any

import numpy as np

from animatry.lanes.trace import Graph, Lanes


class Checks:
    """The checks in the programs that share a table. Their `row` holds 0 while all have passed."""

    def __init__(self, row: int) -> None:
        self.row = row
        self.messages: list[str] = []
        """What to say of each, from 1 up."""

    def add(
        self,
        graph: Graph,
        stores: dict[int, Any],
        fault: Any,
        messages: list[str],
        ended: Any = None,
    ) -> None:
        """Have a program store its `fault`, which is 0 or else 1 + a place in `messages`.

        A lane in which `ended` is true is not checked.
        """
        if messages and isinstance(fault, Lanes):
            earlier = stores.get(self.row, graph.load(self.row))
            new = (earlier == 0) & (fault != 0)
            new = new if ended is None else new & ~ended
            stores[self.row] = np.where(new, fault + len(self.messages), earlier)
            self.messages += messages
