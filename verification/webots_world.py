"""Read a Webots world, and light its sensors by the formula in Webots' manual.

This shares no code with animatry's vehicle task, so that the two can be compared.
"""

import re
from collections import deque
from functools import cached_property

import numpy as np
from scipy.spatial.transform import Rotation

_TOKEN = re.compile(r'#.*|"[^"\n]*"|[{}\[\]]|[^\s,{}\[\]#"]+')
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]\d+)?")
# Webots' defaults, for the fields that are read here.
_DEFAULTS = {
    "translation": np.zeros(3),
    "rotation": np.array([0.0, 0.0, 1.0, 0.0]),
    "direction": np.array([0.0, 0.0, -1.0]),
    "ambientIntensity": 0.0,
}


class Node(dict):
    """A node's fields, by name."""

    def __init__(self, kind):
        self.kind = kind

    def __missing__(self, field):
        return _DEFAULTS[field]

    def walk(self):
        """This node and all below it."""
        yield self
        for value in self.values():
            for item in value if isinstance(value, list) else [value]:
                if isinstance(item, Node):
                    yield from item.walk()

    def find(self, kind):
        return [node for node in self.walk() if node.kind == kind]

    @cached_property
    def turn(self):
        """The matrix of its `rotation`."""
        axis, angle = self["rotation"][:3], self["rotation"][3]
        return Rotation.from_rotvec(angle * axis / np.linalg.norm(axis)).as_matrix()


def read(path):
    """The world, as a node whose children are the file's nodes."""
    words = _TOKEN.findall(path.read_text(encoding="utf-8"))
    tokens, named = deque(word for word in words if not word.startswith("#")), {}

    def value():
        word = tokens.popleft()
        if _NUMBER.fullmatch(word):
            numbers = [float(word)]
            while _NUMBER.fullmatch(tokens[0]):
                numbers.append(float(tokens.popleft()))
            return np.array(numbers) if len(numbers) > 1 else numbers[0]
        if word.startswith('"'):
            return word[1:-1]
        if word in ("TRUE", "FALSE"):
            return word == "TRUE"
        if word == "USE":
            return named[tokens.popleft()]
        if word == "DEF":
            name = tokens.popleft()
            named[name] = value()
            return named[name]
        return items() if word == "[" else node(word)

    def items():
        found = []
        while tokens[0] != "]":
            found.append(value())
        tokens.popleft()
        return found if found and isinstance(found[0], Node) else np.ravel(found)

    def node(kind):
        if tokens.popleft() != "{":
            raise ValueError(f"{path}: expected {{ after {kind}")
        fields = Node(kind)
        while (field := tokens.popleft()) != "}":
            fields[field] = value()
        return fields

    world = Node("World")
    world["children"] = []
    while tokens:
        world["children"].append(value())
    return world


def reading(lights, sensor, position, turn):
    """A light sensor's value under white lights, on a robot at `position` and turned by `turn`."""
    place, axis = position + turn @ sensor["translation"], turn @ sensor.turn[:, 0]
    irradiance = 0.0
    for light in lights:
        lamp = light.kind == "PointLight"
        towards = light["location"] - place if lamp else -light["direction"]
        distance = np.linalg.norm(towards)
        fading = light["attenuation"] @ distance ** np.arange(3) if lamp else 1.0
        direct = light["intensity"] * max(axis @ towards / distance, 0.0)
        irradiance += (min(light["ambientIntensity"], 1.0) + direct) / fading
    table = sensor["lookupTable"].reshape(-1, 3)
    return float(np.interp(irradiance, table[:, 0], table[:, 1]))
