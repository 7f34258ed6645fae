"""The transportation problem, by successive shortest paths, with a warm start."""

import numpy as np

from animatry.lanes.deferred import deferred_helper
from animatry.phi._iit3.workspace import Work, spend


@deferred_helper
def set_prices(work: Work, rows: int, columns: int) -> None:
    """Start with no flow, at prices for which no route is cheaper than its two ends."""
    sources, sinks, cost, flow = work.sources, work.sinks, work.cost, work.shipped
    for column in range(columns):
        sinks[column].left, sinks[column].price = sinks[column].mass, np.inf
    for row in range(rows):
        cheapest = np.inf
        for column in range(columns):
            cheapest = min(cheapest, cost[row, column])
            flow[column, row] = 0
        sources[row].left, sources[row].price = sources[row].mass, cheapest
        for column in range(columns):
            sinks[column].price = min(sinks[column].price, cost[row, column] - cheapest)


@deferred_helper
def ship(work: Work, rows: int, columns: int, ceiling: float) -> float:
    """Ship all the mass that is left, and return the least total cost.

    The prices give a rising lower bound, which is returned as soon as it passes `ceiling`. They
    stay valid when costs rise, so a call can continue from an earlier one.
    """
    sources, sinks, flow = work.sources, work.sinks, work.shipped
    dual = 0.0
    for row in range(rows):
        dual += sources[row].price * sources[row].mass
    for column in range(columns):
        dual += sinks[column].price * sinks[column].mass

    for origin in range(rows - 1, -1, -1):
        while sources[origin].left and dual <= ceiling:
            end = _shortest_path(work, rows, columns, origin)
            length = sinks[end].distance
            if length > 0:
                dual += _reprice(work, rows, columns, length)

            amount = min(sources[origin].left, sinks[end].left)
            row = sinks[end].via
            while row != origin:
                amount = min(amount, flow[sources[row].via, row])
                row = sinks[sources[row].via].via
            sources[origin].left -= amount
            sinks[end].left -= amount
            row = sinks[end].via
            flow[end, row] += amount
            while row != origin:
                column = sources[row].via
                flow[column, row] -= amount
                row = sinks[column].via
                flow[column, row] += amount
    return dual


@deferred_helper
def _reprice(work: Work, rows: int, columns: int, length: float) -> float:
    """Make the path just found cost nothing, and return the rise in the dual value."""
    sources, sinks, gain = work.sources, work.sinks, 0.0
    for row in range(rows):
        rise = max(length - sources[row].distance, 0.0)
        sources[row].price += rise
        gain += rise * sources[row].left
    for column in range(columns):
        sinks[column].price -= max(length - sinks[column].distance, 0.0)
    return gain


@deferred_helper
def _shortest_path(work: Work, rows: int, columns: int, origin: int) -> int:
    """Dijkstra's search, in costs less prices, for the nearest sink that still wants mass."""
    sources, sinks, cost, flow = work.sources, work.sinks, work.cost, work.shipped
    for row in range(rows):
        sources[row].distance = np.inf
    sources[origin].distance = 0.0
    for column in range(columns):
        sink = sinks[column]
        sink.distance = cost[origin, column] - sources[origin].price - sink.price
        sink.via, sink.reached = origin, False
    while True:
        nearest, length = 0, np.inf
        for column in range(columns):
            distance = np.inf if sinks[column].reached else sinks[column].distance
            if distance < length:
                nearest, length = column, distance
        if sinks[nearest].left:
            return nearest
        sinks[nearest].reached = True
        spend(work, 3 * columns + rows)
        for row in range(rows):
            if flow[nearest, row] and sources[row].distance == np.inf:
                sources[row].distance, sources[row].via = length, nearest
                start = length - sources[row].price
                for column in range(columns):
                    sink = sinks[column]
                    # Rounding must not bring a sink nearer than those already reached.
                    distance = max(start + cost[row, column] - sink.price, length)
                    nearer = distance < sink.distance
                    sink.via = row if nearer else sink.via
                    sink.distance = min(distance, sink.distance)
