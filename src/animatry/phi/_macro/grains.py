"""The ways to make macro units of micro units, and the checks on what a user gives for them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from animatry.phi.naming import bit_string, units_named
from animatry.phi.substrate import Units, members
from animatry.signals.arrays import whole


class Group(NamedTuple):
    """A macro unit that is on when the number of its `units` that are on is among `on`."""

    units: Units
    on: Units


class Box(NamedTuple):
    """A macro unit that has the state of its `output`, and hides its other `units`."""

    units: Units
    output: int


class IntrinsicUnit(NamedTuple):
    """A macro unit of IIT 4.0, whose state is a function of its units' last `steps` states.

    `map` is that function as a table. In its index, bit m·t + k is the k-th of the m `units` at
    step t, the oldest first. `mediators` are background units that may carry its effects.
    """

    units: Units
    steps: int
    map: Units
    mediators: Units = ()


Parts = Iterable[Mapping[str, Any] | Group | Box | IntrinsicUnit]


@dataclass(frozen=True)
class Grain:
    """How the micro units `nodes` make macro units: by `boxes` that run for `steps`, by `groups`
    of units or of boxes, or as intrinsic `units`. With none of these, it is the micro grain."""

    nodes: Units
    groups: tuple[Group, ...] = ()
    boxes: tuple[Box, ...] = ()
    steps: int = 1
    units: tuple[IntrinsicUnit, ...] = ()

    def members(self) -> list[Units]:
        """Each macro unit's micro units."""
        if self.units:
            return [each.units for each in self.units]
        inside = {box.output: box.units for box in self.boxes} or {u: (u,) for u in self.nodes}
        if not self.groups:
            return list(inside.values())
        return [tuple(sorted(u for o in group.units for u in inside[o])) for group in self.groups]

    def labels(self, micro: Sequence[str]) -> tuple[str, ...]:
        """Each macro unit's name, as in "A+B"."""
        return tuple(_joined(units, micro) for units in self.members())

    def describe(self, micro: Sequence[str]) -> str:
        """The grain in words, given the micro units' labels."""
        boxes = [
            _joined(units, micro) + (f" via {micro[output]}" if len(units) > 1 else "")
            for units, output in self.boxes
        ]
        groups = [_describe_group(each, micro) for each in self.groups]
        steps = f"{self.steps} step{'s' * (self.steps > 1)}"
        stages = [
            f"{' | '.join(boxes)}, {steps}" if boxes else "",
            " | ".join(groups),
            " | ".join(_describe_unit(each, micro) for each in self.units),
        ]
        return "; then ".join(filter(None, stages)) or " | ".join(self.labels(micro))

    def to_dict(self) -> dict[str, Any]:
        """The keywords that give this grain to `macro` or, if it has `units`, to `intrinsic`."""
        if self.units:
            return {"units": [each._asdict() for each in self.units]}
        return {
            "nodes": self.nodes,
            "groups": [each._asdict() for each in self.groups] or None,
            "boxes": [each._asdict() for each in self.boxes] or None,
            "steps": self.steps,
        }


def checked_grain(
    nodes: Units, labels: tuple[str, ...], groups: Parts | None, boxes: Parts | None, steps: int
) -> Grain:
    """Groups stay in their order, and boxes are put in that of their outputs."""
    if not nodes:
        raise ValueError("a macro system needs at least one unit in nodes")
    steps, boxed, grouped, visible = whole("steps", steps), [], [], nodes
    if boxes is not None:
        boxed = [_box(each, labels) for each in _entries(boxes, "boxes", ("units", "output"))]
        boxed.sort(key=lambda box: box.output)
        _check_partition([box.units for box in boxed], nodes, labels, "box", "is not in nodes")
        visible = tuple(box.output for box in boxed)
    elif steps > 1:
        raise ValueError(f"steps={steps} needs boxes, since only a box runs for several steps")
    if groups is not None:
        grouped = [_group(each, labels) for each in _entries(groups, "groups", ("units", "on"))]
        stranger = "is no box's output" if boxed else "is not in nodes"
        _check_partition([group.units for group in grouped], visible, labels, "group", stranger)
    return Grain(nodes, tuple(grouped), tuple(boxed), steps)


def checked_intrinsic(units: Parts, labels: tuple[str, ...]) -> Grain:
    keys = ("units", "steps", "map", "on", "mediators")
    checked = tuple(_intrinsic(each, labels) for each in _entries(units, "units", keys))
    used = [unit for each in checked for unit in each.units + each.mediators]
    for unit in used:
        if used.count(unit) > 1:
            raise ValueError(f"unit {labels[unit]} is used twice, as a constituent or a mediator")
    return Grain(tuple(sorted(u for each in checked for u in each.units)), units=checked)


def _entries(parts: Any, name: str, keys: tuple[str, ...]) -> list[Mapping[str, Any]]:
    listed = list(parts) if isinstance(parts, Iterable) else []
    entries = [each._asdict() if hasattr(each, "_asdict") else each for each in listed]
    if not entries or not all(isinstance(each, Mapping) and "units" in each for each in entries):
        raise ValueError(
            f"{name} must be a list with a dict for each macro unit, whose keys are "
            f"{', '.join(map(repr, keys))}, not {parts!r}"
        )
    for key in (key for entry in entries for key in entry if key not in keys):
        raise ValueError(f"{name} have the keys {', '.join(map(repr, keys))}, but not {key!r}")
    return entries


def _listed(items: Any) -> list[Any]:
    """One item stands for a list of it, and None for an empty one."""
    if isinstance(items, Iterable) and not isinstance(items, str):
        return list(items)
    return [] if items is None else [items]


def _named(wanted: Any, labels: tuple[str, ...]) -> Units:
    return units_named(wanted if isinstance(wanted, str) else _listed(wanted), labels)


def _units(wanted: Any, labels: tuple[str, ...]) -> Units:
    units = _named(wanted, labels)
    if not units:
        raise ValueError(f"a macro unit needs a list of one or more units, not {wanted!r}")
    return units


def _box(entry: Mapping[str, Any], labels: tuple[str, ...]) -> Box:
    units = tuple(sorted(_units(entry["units"], labels)))
    output = units if entry.get("output") is None else _units(entry["output"], labels)
    if len(output) != 1 or output[0] not in units:
        raise ValueError(f'the box {_joined(units, labels)} needs one of its units as "output"')
    return Box(units, output[0])


def _group(entry: Mapping[str, Any], labels: tuple[str, ...]) -> Group:
    units = tuple(sorted(_units(entry["units"], labels)))
    return Group(units, _counts(entry.get("on"), len(units), _joined(units, labels)))


def _counts(on: Any, size: int, name: str) -> Units:
    if on is None and size == 1:
        return (1,)
    counts = _listed(on)
    if not counts or not all(each in range(size + 1) for each in counts) or len({*counts}) > size:
        raise ValueError(
            f'{name} needs "on", the numbers of active units at which it is on: some, but not '
            f"all, of 0 to {size}" + ("" if on is None else f", not {on!r}")
        )
    return tuple(sorted(set(map(int, counts))))


def _intrinsic(entry: Mapping[str, Any], labels: tuple[str, ...]) -> IntrinsicUnit:
    units, steps = _units(entry["units"], labels), whole("steps", entry.get("steps", 1))
    name, bits, table = _joined(units, labels), len(units) * steps, entry.get("map")
    if table is not None and "on" in entry:
        raise ValueError(f'{name} has both "map" and "on": give one')
    if table is None:
        if bits > 24:
            raise ValueError(f"{name} over {steps} steps would need a map of 2**{bits} entries")
        on = _counts(entry.get("on"), bits, f'{name} has no "map", so it')
        table = np.isin(np.bitwise_count(np.arange(1 << bits)), on)
    values = np.asarray(table)
    if values.shape != (2 ** min(bits, 63),) or set(values.tolist()) != {0, 1}:
        raise ValueError(
            f"the map of {name} needs a 0 or 1 for each of the 2**{bits} sequences of its units' "
            "states, and must hold both values"
        )
    mediators = _named(entry.get("mediators"), labels)
    return IntrinsicUnit(units, steps, tuple(values.astype(int).tolist()), tuple(sorted(mediators)))


def _check_partition(
    parts: list[Units], every: Units, labels: tuple[str, ...], noun: str, stranger: str
) -> None:
    used = [unit for part in parts for unit in part]
    for unit in used:
        if unit not in every:
            raise ValueError(f"unit {labels[unit]} is in a {noun}, but {stranger}")
        if used.count(unit) > 1:
            raise ValueError(f"unit {labels[unit]} is in more than one {noun}")
    if missing := [labels[unit] for unit in every if unit not in used]:
        raise ValueError(
            f"no {noun} holds {', '.join(missing)}: every unit of the system needs one, if only "
            f"a {noun} of its own"
        )


def _joined(units: Units, labels: Sequence[str]) -> str:
    return "+".join(labels[unit] for unit in units)


def _describe_group(group: Group, labels: Sequence[str]) -> str:
    name = _joined(group.units, labels)
    if len(group.units) == 1 and group.on == (1,):
        return name
    return f"{name} on at {' or '.join(map(str, group.on))}"


def _describe_unit(unit: IntrinsicUnit, labels: Sequence[str]) -> str:
    """In words if it depends only on a count, or needs just that some of its units are on."""
    states, table = np.arange(len(unit.map)), np.array(unit.map, np.bool_)
    counts, first = np.bitwise_count(states), int(table.argmax())
    on = tuple(np.unique(counts[table]).tolist())
    if (np.isin(counts, on) == table).all():
        text = _describe_group(Group(unit.units, on), labels)
    elif unit.steps == 1 and ((states & first == first) == table).all():
        needed = members(first, unit.units)
        text = f"{_joined(unit.units, labels)} on with {_joined(needed, labels)}"
    else:
        shown = bit_string(unit.map[:32]) + "…" * (len(unit.map) > 32)
        text = f"{_joined(unit.units, labels)} by {shown}"
    if unit.steps > 1:
        text += f" over {unit.steps} steps"
    return text + (f" through {_joined(unit.mediators, labels)}" if unit.mediators else "")
