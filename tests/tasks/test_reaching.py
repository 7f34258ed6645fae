import tomllib
from ast import literal_eval
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from animatry import Network, evaluate, record, studies
from animatry.engine import Evaluator, State, draw
from animatry.engine.arrays import ArrayWorld
from animatry.tasks import Reaching
from animatry.tasks.reaching_scripts import SCRIPTS
from animatry.tasks.reaching_settings import FIRST_GEOMETRY

TASK = Reaching()
FIRST = Reaching(**FIRST_GEOMETRY)  # its round numbers suit worked cases


def world_with(task=FIRST, **fields):
    """One episode: the arm straight along +x, a still target and a distant stick."""
    world = ArrayWorld(task, draw(task, 1))
    usual = dict.fromkeys(["theta1", "theta2", "hand_y", "speed_x", "speed_y"], 0)
    usual |= {"hand_x": 160, "handle_x": 0, "handle_y": 100}
    for name, value in (usual | fields).items():
        world.values[world.episodes.fields.index(name)] = value
    return world


@pytest.fixture(scope="module")
def scripted():
    scores = {name: evaluate(TASK, script, episodes=1000) for name, script in SCRIPTS.items()}
    return {name: {k: np.nanmean(v) for k, v in scores[name].items()} for name in scores}


def test_neither_lying_still_nor_chasing_the_sensed_target_scores(scripted):
    assert scripted["still"]["5_hit"] < 0.1
    assert scripted["chase"]["5_hit"] < 0.15


def test_extrapolating_scores(scripted):
    assert scripted["extrapolate"]["5_hit"] > 0.75
    assert scripted["extrapolate"]["on_target"] > 10 * scripted["chase"]["on_target"]


def test_a_blind_sweep_touches_but_does_not_stay(scripted):
    assert scripted["sweep"]["1_hit"] > 0.25
    assert scripted["sweep"]["on_target"] < 0.01


def test_the_stick_matters(scripted):
    bare = evaluate(TASK.replace(stick=0), SCRIPTS["extrapolate"], episodes=1000)
    assert scripted["extrapolate"]["on_target"] > 1.2 * bare["on_target"].mean()


def test_lead_tells_the_extrapolator_from_the_chaser(scripted):
    assert scripted["extrapolate"]["lead"] > 0.7
    assert abs(scripted["chase"]["lead"]) < 0.2


def test_the_default_is_the_task_in_the_figures():
    s = State(ArrayWorld(TASK, draw(TASK, 5000)).fields)
    assert np.hypot(*TASK.hand(0, 0, np.array([False, True]))).tolist() == [180, 260]
    assert s.handle_y.min() >= 0
    assert np.hypot(s.handle_x, s.handle_y).max() <= 180
    lags = np.subtract(TASK.target(s, 0), TASK.sensed(s)).round(6)
    assert set(zip(*lags, strict=True)) == {(40, 0), (40, 40), (-40, 40), (-40, 0)}
    level = lags[1] == 0
    assert s.origin_y[level].min() < 160 < 176 < s.origin_y[level].max()
    crossing = (abs(s.origin_x) + s.origin_y)[~level]  # the height at which it passes overhead
    assert crossing.min() < 85 < 210 < crossing.max()
    assert np.degrees(TASK.joint_ranges[0][1]) >= 215 - 1e-9  # the elbow dips below the shoulder


@pytest.mark.parametrize(
    "senses",
    [
        {"angles": "absolute", "angle_range": "positive", "joint_readings": (90, 180)},
        {"angles": "relative", "angle_range": "positive", "angle_scale": 1, "distance_scale": 1},
        {"angles": "absolute", "angle_range": "signed", "joint_readings": (0, 0)},
    ],
)
def test_scripts_are_indifferent_to_the_conventions_of_the_senses(scripted, senses):
    scores = evaluate(TASK.replace(**senses), SCRIPTS["extrapolate"], episodes=1000)
    assert scores["on_target"].mean() == pytest.approx(scripted["extrapolate"]["on_target"], 0.02)


def test_a_file_of_the_first_version_replays_in_its_own_world():
    """The sums are from version 0.1.0, whose files lack the later settings."""
    network = Network.load(Path(__file__).parent / "reference/first_arm.json")
    for saved, expected in [
        ({}, [190545, 15033, 100]),
        (
            {"path": "curved", "start_x": (60, 120), "joint_limit": 140, "angles": "absolute"},
            [368, 85708, 36],
        ),
    ]:
        scores = Evaluator(task := Reaching.restore(saved), carry=False).evaluate(
            network, draw(task, 100, 5)
        )
        assert [scores[name].sum() for name in ("hits", "turns", "stick")] == expected


def test_speeds_and_headings_can_vary_between_attempts():
    def velocity(task):
        s = State(ArrayWorld(task, draw(task, 2000)).fields)
        return s.speed_x + 1j * s.speed_y

    usual = velocity(along := TASK.replace(speed_along="path"))
    change = velocity(along.replace(speed_factor=(0.5, 2), heading_spread=30)) / usual
    assert np.quantile(abs(change), [0, 0.5, 1]) == pytest.approx([0.5, 1.25, 2], abs=0.05)
    turns = np.angle(change, deg=True)
    assert np.quantile(turns, [0, 0.5, 1]) == pytest.approx([-30, 0, 30], abs=2)
    assert velocity(along.replace(speed_factor=(3, 3))) == pytest.approx(3 * usual)
    for wrong in (0, 1), (2, 1):
        with pytest.raises(ValueError, match="speed_factor"):
            TASK.replace(speed_factor=wrong)


def test_a_curve_keeps_its_radius_at_any_speed():
    task = FIRST.replace(path="curved", speed_factor=(0.5, 2), curve_radius=100, lead_in=0)
    s = State(dict(ArrayWorld(task, draw(task, 20)).fields) | {"step": 0})
    half_turn = np.pi * 100 / np.hypot(s.speed_x, s.speed_y)
    across = np.subtract(task.target(s, half_turn), task.target(s, 0))
    assert np.hypot(*across) == pytest.approx(200)


def test_the_shoulder_turns_about_the_way_it_faces():
    task = FIRST.replace(facing=90, shoulder_limit=125, joint_readings=(90, 180), angle_scale=1)
    for first, output, last in (214, 1.0, 215), (-34, 0.0, -35):
        world = world_with(task, theta1=np.radians(first), theta2=np.radians(-70))
        assert world.sense()[6] == 0
        world.act([[output], [0.5]])
        np.testing.assert_allclose(world.sense()[[0, 1, 6, 7], 0], [last, 110, 1, 0])


def test_positive_angles_run_round_to_a_full_turn():
    world = world_with(FIRST.replace(angle_range="positive"), origin_x=160, origin_y=-50)
    assert world.sense()[3].item() == pytest.approx(270 / 180)


def test_a_fixed_first_pose_is_straight():
    first = TASK.replace(start_spread=0).start(np.random.default_rng(0), 3)
    np.testing.assert_allclose([first["hand_x"], first["hand_y"]], [[0] * 3, [180] * 3], atol=1e-9)


def test_the_bare_hand_can_be_barred_from_hitting():
    for held, x in (False, 160), (True, 240):
        world = world_with(FIRST.replace(hits_need_stick=True), origin_x=x, origin_y=0, held=held)
        world.act([[0.5], [0.5]])
        assert world.scores()["hits"] == held


@pytest.mark.parametrize(("strength", "expected"), [(0, 1), (0.25, 0.8), (1, 0.2), (2, 0)])
def test_the_cost_of_travel_runs_from_none_to_raw_pixels(strength, expected):
    names = ("squared_distance", "turns", "hits", "5_hit", "stick", "travel")
    task = Reaching(energy_factor="pixels", energy_strength=strength)
    assert task.factors(dict.fromkeys(names, np.full((1, 4), 0.8)))["E"] == pytest.approx(expected)


@pytest.mark.parametrize(
    "bad", [{"shoulder_limit": 0}, {"shoulder_limit": 181}, {"lower_y": (9, 1)}]
)
def test_impossible_geometry_is_refused_by_name(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        Reaching(**bad)


def test_a_curve_keeps_its_radius_on_a_quicker_diagonal():
    task = Reaching(path="curved", target_speed=0.25)
    x, _ = task.target(State(ArrayWorld(task, draw(task, 50)).fields), np.arange(4500)[:, None])
    assert np.ptp(x, axis=0) == pytest.approx(300, abs=0.01)


def test_the_nine_inputs():
    # Sensed at (160, 64), the target has since moved 20 px on.
    world = world_with(origin_x=160, origin_y=64, speed_y=0.04, handle_x=160, handle_y=-128)
    np.testing.assert_allclose(world.sense().ravel(), [0, 0, 0.25, 0.5, 0.5, -0.5, 0, 0, 0])


@pytest.mark.parametrize(("angles", "expected"), [("relative", -0.5), ("absolute", 0.0)])
def test_angles_are_from_the_forearm_unless_absolute(angles, expected):
    upright = {"hand_x": 0, "hand_y": 160, "theta1": np.pi / 2}
    world = world_with(FIRST.replace(angles=angles), origin_x=50, origin_y=160, **upright)
    assert world.sense()[3].item() == pytest.approx(expected)


def test_touch_is_of_the_true_target():
    for origin_y, touch in (-20, 1), (0, 0):
        world = world_with(origin_x=160, origin_y=origin_y, speed_y=0.04)
        world.act([[0.5], [0.5]])
        assert world.sense()[8] == touch


def test_joints_move_at_most_their_speed_and_stop_at_their_limits():
    world = world_with(theta1=np.radians(149))
    world.act([[1.0], [-7.0]])
    np.testing.assert_allclose(world.sense()[[0, 1, 6, 7], 0], [150 / 180, -1.5 / 180, 1, 0])


def test_the_stick_lengthens_the_reach_and_the_jump_is_not_travel():
    world = world_with(handle_x=165, handle_y=0)
    world.act([[0.5], [0.5]])
    assert world.fields["hand_x"] == 240
    assert world.sense()[4:6].ravel().tolist() == [0, 0]
    world.act([[0.5], [0.5]])
    assert world.scores()["travel"] == 0
    assert world.scores()["stick"] == 1


def test_five_hits_must_be_consecutive_and_reversals_are_turns():
    world = world_with(origin_x=160, origin_y=0)
    for shoulder in [0.5] * 4 + [1.0, 0.0] + [0.5] * 3:  # one full step moves 4.19 px
        world.act([[shoulder], [0.5]])
    scores = {name: value.item() for name, value in world.scores().items()}
    assert [scores[name] for name in ("hits", "1_hit", "5_hit", "turns")] == [8, 1, 0, 1]
    world.act([[0.5], [0.5]])
    assert world.scores()["5_hit"] == 1


def test_the_factors():
    values = {"squared_distance": 512**2 / 4, "turns": 50, "hits": 500, "travel": 2.0}
    scores = {name: np.full((1, 100), value) for name, value in values.items()}
    scores |= {"5_hit": np.tile([0.0, 1.0], (1, 50)), "stick": np.ones((1, 100))}
    expected = {"D": 0.75, "N": 0.99, "C": 0.1, "E": 1 - 2 / 10.471976, "R": 0.5, "T": 1}
    assert {k: v.item() for k, v in FIRST.factors(scores).items()} == pytest.approx(expected)
    printed = FIRST.replace(distance_factor="as-printed", energy_factor="pixels").factors(scores)
    assert 1 - printed["D"] == pytest.approx(100 * 4500 * 512**2 / 4 / (512 * 100 * 5000) ** 2)
    assert printed["E"] == 0


@pytest.mark.parametrize("path", ["curved", "bouncing"])
def test_other_paths_keep_the_speed_and_the_start(path):
    task = FIRST.replace(path=path, target_speed=0.2)
    s = State(ArrayWorld(task, draw(task, 50)).fields)
    x, y = task.target(s, np.arange(-500, 4500)[:, None])
    np.testing.assert_allclose([x[0], y[0]], [s.origin_x, s.origin_y])
    np.testing.assert_allclose([x[1] - x[0], y[1] - y[0]], [s.speed_x, s.speed_y], atol=2e-4)
    assert np.median(np.hypot(np.diff(x, axis=0), np.diff(y, axis=0))) == pytest.approx(0.2)
    if path == "bouncing":
        assert max(abs(x).max(), abs(y).max()) == pytest.approx(200, abs=0.01)
    else:
        assert (x.max(axis=0) - x.min(axis=0)) == pytest.approx(300, abs=0.01)
        assert (np.hypot(x.mean(axis=0), y.mean(axis=0)) < np.hypot(x[0], y[0]) + 150).all()


def test_occlusion_blanks_only_a_near_target():
    task = FIRST.replace(occlusion=30)
    assert not world_with(task, origin_x=160, origin_y=29).sense()[2:4].any()
    assert world_with(task, origin_x=160, origin_y=31).sense()[2:4].all()


def test_sensor_noise_has_its_stated_size():
    task = FIRST.replace(sensor_noise=2.0, target_speed=0)
    distance = record(task, SCRIPTS["still"], episodes=1).activity[0, 0, :, 2] * 256
    assert distance.std() == pytest.approx(2.0, rel=0.05)


def test_the_default_and_two_readings_are_the_geometries_that_the_calibration_confirmed():
    table = pd.read_csv(Path(__file__).parents[2] / "verification/reaching_calibration.csv")
    confirmed = table[table["stage"] == "confirm"].filter(Reaching.model_fields).to_dict("records")
    readings = tomllib.loads(studies.experiment_file("reaching").read_text("utf-8"))["readings"]
    changes = [{}, readings["second-geometry"]["task"], readings["third-geometry"]["task"]]
    for row, change in zip(confirmed, changes, strict=True):
        found = {k: literal_eval(x) if str(x).startswith("(") else x for k, x in row.items()}
        assert Reaching(**found).model_dump() == Reaching(**change).model_dump()
