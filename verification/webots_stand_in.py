"""A stand-in for Webots' `controller` module, which runs a project's controller file unchanged.

The physics is a `body`, with `pose()`, which gives the robot's position and rotation matrix, and
`drive(speeds, milliseconds)`, which takes a speed for each of the world's hinges, in their order.
"""

import math
import runpy
import sys
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np

from verification.webots_world import read, reading


class LightSensor:
    def __init__(self, node):
        self.node, self.period, self.value = node, 0, math.nan

    def enable(self, period):
        self.period = period

    def getValue(self):
        return self.value


class Motor:
    def __init__(self, node):
        self.limit = self.velocity = node["maxVelocity"]
        self.free = False

    def setPosition(self, position):
        self.free = position == math.inf

    def setVelocity(self, velocity):
        if not abs(velocity) <= self.limit:
            raise ValueError(f"a speed of {velocity} exceeds maxVelocity")
        self.velocity = velocity


class Robot:
    def __init__(self, world, body, steps):
        self._body, self._steps, self._time = body, steps, 0
        self._tick = world.find("WorldInfo")[0]["basicTimeStep"]
        self._lights = world.find("PointLight") + world.find("DirectionalLight")
        self._sensors = {node["name"]: LightSensor(node) for node in world.find("LightSensor")}
        self._motors = {node["name"]: Motor(node) for node in world.find("RotationalMotor")}
        self.path = []

    def getDevice(self, name):
        return (self._sensors | self._motors)[name]

    def step(self, duration):
        if not isinstance(duration, int) or duration % self._tick:
            raise ValueError(f"a step of {duration} is not a whole multiple of basicTimeStep")
        if len(self.path) > self._steps:
            return -1
        self._body.drive([motor.velocity * motor.free for motor in self._motors.values()], duration)
        self._time += duration
        position, turn = self._body.pose()
        for sensor in self._sensors.values():
            if sensor.period and self._time % sensor.period == 0:
                sensor.value = reading(self._lights, sensor.node, position, turn)
        self.path.append(position[:2].copy())
        return 0


def load(world_file, robot=None):
    """The globals of the world's controller. Given a robot, it runs as Webots would start it."""
    name = read(world_file).find("Robot")[0]["controller"]
    file = world_file.parents[1] / "controllers" / name / f"{name}.py"
    with patch.dict(sys.modules, controller=SimpleNamespace(Robot=lambda: robot)):
        return runpy.run_path(str(file), run_name="__main__" if robot else name)


def run(world_file, body_of, steps):
    """The robot's (x, y) at its first reading and after each of so many steps."""
    world = read(world_file)
    robot = Robot(world, body_of(world), steps)
    load(world_file, robot)
    return np.array(robot.path)
