import ast
import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from animatry import Network
from animatry.brains import Gru
from animatry.brains.network.activations import NAMES
from animatry.export import to_webots
from animatry.export.webots import expected_path
from animatry.tasks import Vehicle
from tests.plain import random_network
from verification import webots_stand_in
from verification.webots_world import read

CROSSED = Network.build(2, 2, [(0, 3, 1.5), (1, 2, 1.5)], delayed=[(2, 2, 0.1), (3, 3, 0.1)])


def vehicle(network=CROSSED, **settings):
    return network.replace(about={"task": {"name": "vehicle", **settings}})


def controller_of(world):
    return world.parents[1] / "controllers" / "vehicle" / "vehicle.py"


def exported_outputs(network, folder, inputs):
    running = webots_stand_in.load(to_webots(network, folder))["Network"]()
    return [running.step(row) for row in inputs.tolist()]


class Rolling:
    """A body whose wheels never slip, with the world's own dimensions."""

    def __init__(self, world):
        [robot] = world.find("Robot")
        self.position, self.heading = robot["translation"].copy(), robot["rotation"][3]
        hinges = robot.find("HingeJoint")
        self.offsets = np.array([hinge["jointParameters"]["anchor"][1] for hinge in hinges])
        self.radii = np.array(
            [
                hinge["endPoint"]["boundingObject"]["radius"] * hinge["jointParameters"]["axis"][1]
                for hinge in hinges
            ]
        )

    def drive(self, speeds, milliseconds):
        rolled = self.radii * speeds * milliseconds / 1000
        turn, distance = np.polyfit(-self.offsets, rolled, 1)
        along = self.heading + turn / 2
        self.position[:2] += distance * np.array([np.cos(along), np.sin(along)])
        self.heading += turn

    def pose(self):
        return self.position, Rotation.from_euler("z", self.heading).as_matrix()


@pytest.mark.parametrize("primed", [False, True])
@pytest.mark.parametrize("cycles", [1, 3])
@pytest.mark.parametrize("seed", range(3))
def test_the_controller_computes_what_the_network_does(tmp_path, seed, cycles, primed):
    rng = np.random.default_rng(seed)
    network = random_network(rng, 2, 2, hidden=6, connections=30)
    network, inputs = network.replace(cycles=cycles, primed=primed), rng.normal(size=(20, 2))
    assert exported_outputs(network, tmp_path, inputs) == pytest.approx(
        network.run(inputs), rel=1e-10, abs=1e-12
    )


def test_priming_shows_in_the_first_step_only(tmp_path):
    network = Network.build(2, 2, delayed=[(0, 2, 1), (1, 3, 1)], activation="linear")
    inputs = np.array([[1.0, 2.0], [3.0, 4.0]])
    assert exported_outputs(network, tmp_path / "plain", inputs) == [[0, 0], [1, 2]]
    assert exported_outputs(network.replace(primed=True), tmp_path, inputs) == [[1, 2], [1, 2]]


@pytest.mark.parametrize("activation", NAMES)
def test_each_activation_agrees_even_far_from_zero(tmp_path, activation):
    network = Network.build(2, 2, [(0, 2, 1), (1, 3, -1)], activation=activation)
    far = 1e3 if activation == "sin" else 1e20
    inputs = np.repeat([[0.0], [0.3], [1.7], [500.0], [far]], 2, axis=1)
    assert exported_outputs(network, tmp_path, inputs) == pytest.approx(
        network.run(inputs), rel=1e-12, abs=1e-12
    )


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"start_x": 0.3, "start_y": -0.4, "start_heading": 70, "step_time": 0.02, "steps": 150},
        {"lamp": 2.5, "ambient": 2.25, "input_scale": 4e-4, "output_scale": 6},
        {"sun": 2.7, "ambient": 0, "output_scale": 5, "steps": 100},
        {"input_scale": 1 / 1024},
        {"ambient": 1e9, "input_scale": 1e-5},
    ],
)
def test_with_perfect_grip_the_project_follows_our_path(tmp_path, settings, side):
    task = Vehicle(**settings)
    world = to_webots(vehicle(**settings), tmp_path, side=side)
    path = webots_stand_in.run(world, Rolling, task.steps)
    assert path[0] == pytest.approx([task.start_x * (-1 if side == "left" else 1), task.start_y])
    assert path == pytest.approx(expected_path(CROSSED, task, side), abs=1e-8)
    [line] = read(world).find("IndexedLineSet")
    assert line["coord"]["point"].reshape(-1, 3)[:, :2] == pytest.approx(path, abs=1e-5)
    assert line["coordIndex"].tolist() == [*range(len(path)), -1]


@pytest.mark.parametrize(("settings", "scale"), [({}, 0.01), ({"input_scale": 1 / 1024}, 1 / 1024)])
def test_a_champion_keeps_the_input_scale_that_it_evolved_with(tmp_path, settings, scale):
    vehicle(**settings).save(tmp_path / "champion.json")
    world = to_webots(Network.load(tmp_path / "champion.json"), tmp_path)
    assert webots_stand_in.load(world)["INPUT_SCALE"] == scale


def test_outputs_are_held_to_the_motors_range(tmp_path):
    eager = Network.build(2, 2, activation="linear", bias=[7, -7])
    path = webots_stand_in.run(to_webots(eager, tmp_path), Rolling, 5)
    assert np.ptp(path, axis=0) == pytest.approx([0, 0], abs=1e-12)


def test_the_robot_stands_on_its_wheels_between_four_walls(tmp_path):
    world = read(to_webots(CROSSED, tmp_path))
    [robot] = world.find("Robot")
    height = robot["translation"][2]
    assert height - robot["boundingObject"]["height"] / 2 == pytest.approx(0.0015)
    for hinge in robot.find("HingeJoint"):
        wheel, joint = hinge["endPoint"], hinge["jointParameters"]
        assert height + wheel["translation"][2] == pytest.approx(wheel["boundingObject"]["radius"])
        assert wheel["translation"] == pytest.approx(joint["anchor"])
        assert abs(wheel.turn[:, 2] @ joint["axis"]) == pytest.approx(1)
    assert sum(node["mass"] for node in robot.find("Physics")) == pytest.approx(0.6)
    walls = [solid for solid in world.find("Solid") if solid["name"].endswith("wall")]
    faces = [
        (abs(wall["translation"]) - wall["boundingObject"]["size"] / 2).max() for wall in walls
    ]
    assert faces == pytest.approx([1, 1, 1, 1])


def test_the_project_depends_on_nothing(tmp_path):
    world = to_webots(CROSSED, tmp_path)
    text = world.read_text(encoding="ascii")
    assert text.startswith("#VRML_SIM R2023a utf8\n")
    assert "PROTO" not in text and "://" not in text
    tree = ast.parse(controller_of(world).read_text(encoding="ascii"))
    imports = [node for node in ast.walk(tree) if isinstance(node, ast.Import | ast.ImportFrom)]
    assert list(map(ast.unparse, imports)) == ["import math", "from controller import Robot"]


@pytest.mark.parametrize(("step_time", "physics"), [(0.032, 8), (0.02, 5), (0.011, 1), (0.003, 3)])
def test_the_physics_step_divides_the_controllers(tmp_path, step_time, physics):
    [info] = read(to_webots(vehicle(step_time=step_time), tmp_path)).find("WorldInfo")
    assert info["basicTimeStep"] == physics


def test_text_about_the_network_stays_text(tmp_path):
    text = 'Φ"""\r\nraise SystemExit\n\u2028\0 {{ 1 + 1 }} " } Robot { \\'
    plain = to_webots(CROSSED, tmp_path / "plain")
    odd = to_webots(CROSSED.replace(about={text: text}), tmp_path / "odd")
    sources = [controller_of(world).read_text(encoding="ascii") for world in (plain, odd)]
    assert ast.dump(ast.parse(sources[0])) == ast.dump(ast.parse(sources[1]))
    assert json.dumps(text) in sources[1]
    assert odd.read_bytes() == plain.read_bytes()


@pytest.mark.parametrize(
    ("network", "complaint"),
    [
        (Network.build(3, 2), "this network has 3 and 2"),
        (Network.build(2, 2, [(2, 3, 1), (3, 2, 1)]), "loop"),
        (CROSSED.replace(about={"task": {"name": "xor"}}), "task is 'xor'"),
        (CROSSED.replace(about={"task": "vehicle"}), "task is unnamed"),
        (vehicle(step_time=0.0325), "whole milliseconds"),
        (vehicle(step_time=1e-4), "whole milliseconds"),
        (vehicle(step_time=40), "from 1 to 32767"),
        (vehicle(type='2B" }'), r"task\.type"),
        (vehicle(wings=2), r"task\.wings"),
        (Gru().random(2, 2)[0], "only weighted-sum networks"),
    ],
)
def test_what_webots_cannot_run_is_refused_before_anything_is_written(tmp_path, network, complaint):
    with pytest.raises(ValueError, match=complaint):
        to_webots(network, tmp_path / "project")
    assert not (tmp_path / "project").exists()


def test_an_unknown_side_is_refused(tmp_path):
    with pytest.raises(ValueError, match="'left' or 'right'"):
        to_webots(CROSSED, tmp_path, side="port")


def test_a_users_files_are_kept(tmp_path):
    world = to_webots(CROSSED, tmp_path)
    assert to_webots(CROSSED, str(tmp_path)) == world
    world.write_text("my edits")
    controller_of(world).unlink()
    with pytest.raises(FileExistsError, match=r"vehicle\.wbt"):
        to_webots(CROSSED, tmp_path)
    assert world.read_text() == "my edits"
    assert not controller_of(world).exists()
