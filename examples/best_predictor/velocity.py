"""Read the target's velocity from an evolved arm's units, and see what clamping them does.

python velocity.py CHAMPION.json
"""

import sys

import numpy as np
import pandas as pd
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

import animatry
from animatry.engine import Evaluator, draw
from animatry.tasks import Reaching

TASK = Reaching(speed_factor=(0.5, 1.6), heading_spread=30)
EVERY, SETTLED = 100, 5  # a frame every 100 steps, of which the first five are spent on the stick
SEED = 1662  # for judging alone


def velocity_in(recording):
    """(attempts, frames, x and y), in px a step."""
    return np.stack([recording.state[name][0] for name in ("speed_x", "speed_y")], -1)


def units_of(arm, activity):
    return activity[..., -len(arm.unit_names) :]


def signals(arm, episodes=400):
    """The target's velocity, and the activity of the arm acting, of it watching, and of five
    random brains watching.

    A hand that leads lies one lag from the sensed target, which gives the velocity away in the
    inputs. So a watching brain is played the inputs of a clamped copy, whose hand does not lead.
    """
    evaluator, attempts = Evaluator(TASK), draw(TASK, episodes, SEED)
    acting = evaluator.record(arm, attempts, every=EVERY)
    unevolved = arm.architecture.brain.random(arm.inputs, arm.outputs, count=5)
    chaser, watchers, watched = arm.clamp({"r": 0.0}), [arm, *unevolved], []
    for attempt in range(episodes):
        inputs = evaluator.record(chaser, attempts.take(attempt)).activity[0, 0, :, : arm.inputs]
        watched.append([each.start().run(inputs)[::EVERY].copy() for each in watchers])
    watching, *by_chance = np.swapaxes(watched, 0, 1)
    return velocity_in(acting), acting.activity[0], watching, by_chance


def decoded(signal, velocity, decoder=None):
    """The velocity in the second half of the attempts, and what a decoder fitted to the first
    half makes of `signal` there. The decoder is linear unless another is given."""
    x, new_x = map(np.concatenate, np.array_split(signal[:, SETTLED:], 2))
    y, new_y = map(np.concatenate, np.array_split(velocity[:, SETTLED:], 2))
    return new_y, (LinearRegression() if decoder is None else decoder).fit(x, y).predict(new_x)


def decoding(arm, velocity, acting, watching, by_chance):
    """Held-out R² of the velocity, from a moment's units and from a moment's inputs."""

    def explained(signal, decoder=None):
        return r2_score(*decoded(signal, velocity, decoder), multioutput="variance_weighted")

    def row(activity):
        inputs = activity[..., : arm.inputs]
        trees = ExtraTreesRegressor(30, min_samples_leaf=5, random_state=0)
        return {
            "units, linear": explained(units_of(arm, activity)),
            "inputs, linear": explained(inputs),
            "inputs, trees": explained(inputs, trees),
        }

    chance = {"best of 5 random brains": max(explained(units_of(arm, one)) for one in by_chance)}
    return pd.DataFrame({"acting": row(acting), "watching": row(watching) | chance}).T


def clamping(arm, episodes=400):
    """The arm with its units held still through each attempt, at one value or another.

    `lead` is where the hand lies along the target's path: 0 at the sensed position and 1 at the
    true one. It is the median over attempts, while the true target is within the stick's reach.
    """
    evaluator, attempts = Evaluator(TASK), draw(TASK, episodes, SEED)
    activity = evaluator.record(arm, attempts, every=EVERY).activity[0]
    own = np.median(units_of(arm, activity)[:, SETTLED:], axis=1)

    def held_at(values):
        return [arm.clamp(dict(zip(arm.unit_names, row, strict=True))) for row in values]

    def without(neuron):
        return [arm.clamp({f"r[{axis},{neuron}]": 0.0 for axis in (0, 1)})] * episodes

    neurons, rows = range(arm.architecture.brain.hidden), {}
    for name, arms in {
        "free": [arm] * episodes,
        "at 0": held_at(0 * own),
        "at this attempt's median": held_at(own),
        "at another attempt's": held_at(np.roll(own, 1, axis=0)),
        **{f"only neuron {neuron} at 0": without(neuron) for neuron in neurons},
    }.items():
        each = [evaluator.record(one, attempts.take(n), every=EVERY) for n, one in enumerate(arms)]
        rows[name] = pd.DataFrame(map(summary, each)).agg(
            {"on_target": "mean", "stick": "mean", "lead": "median", "px from sensed": "median"}
        )
    return pd.DataFrame(rows).T


def summary(attempt):
    def vector(name):
        x, y = (attempt.state[f"{name}_{axis}"][0, 0, SETTLED:] for axis in "xy")
        return x + 1j * y

    time = TASK.lead_in + np.arange(0, TASK.duration, EVERY)[SETTLED:]
    true, lag = vector("origin") + vector("speed") * time, vector("speed") * TASK.delay
    ahead = vector("hand") - (true - lag)
    longer = TASK.forearm + TASK.stick
    within = abs(abs(true) - longer) < TASK.upper_arm
    return {name: attempt.scores[name].item() for name in ("on_target", "stick")} | {
        "lead": pd.Series((ahead / lag).real[within]).median(),
        "px from sensed": pd.Series(abs(ahead)[within]).median(),
    }


if __name__ == "__main__":
    arm = animatry.load_controller(sys.argv[1] if len(sys.argv) == 2 else sys.exit(__doc__))
    print(decoding(arm, *signals(arm)).round(2).to_string(), clamping(arm).round(3), sep="\n\n")
