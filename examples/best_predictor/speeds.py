"""Set evolved arms beside the scripted extrapolator and the best fixed lead, at each speed.

python speeds.py CHAMPION.json...
"""

import sys

import numpy as np
import pandas as pd

import animatry
from animatry.tasks import Reaching
from animatry.tasks.reaching_scripts import SCRIPTS

SPEEDS = np.arange(5, 17) / 10  # multiples of the usual
LEADS = range(20, 65, 4)  # px: from the lag at the slowest of them to that at the fastest
SEED = 1661  # for judging alone


class FixedLead(Reaching):
    """Shows the target `lead` px further on, so an arm that chases it is told the heading."""

    lead: float = 0.0

    def sensed(self, s):
        return self.target(s, self.lead / self.target_speed - self.delay)


def on_target(task, controllers, speeds, episodes):
    """The share of steps on target: (speeds, controllers)."""
    tasks = [task.replace(target_speed=task.target_speed * speed) for speed in speeds]
    scores = [animatry.evaluate(each, controllers, episodes=episodes, seed=SEED) for each in tasks]
    return np.array([each["on_target"].mean(axis=1) for each in scores])


def by_speed(arms, speeds=SPEEDS, leads=LEADS, episodes=2000):
    """A row for each speed, and a column for the extrapolator, the best fixed lead and each arm."""
    fixed = {n: on_target(FixedLead(lead=n), SCRIPTS["chase"], speeds, episodes) for n in leads}
    best = max(fixed, key=lambda lead: fixed[lead].mean())
    shares = np.hstack(
        [
            on_target(Reaching(), SCRIPTS["extrapolate"], speeds, episodes),
            fixed[best],
            on_target(Reaching(), arms, speeds, episodes),
        ]
    )
    names = ["extrapolator", f"lead of {best} px", *(f"arm {n}" for n in range(len(arms)))]
    return pd.DataFrame(shares, pd.Index(speeds, name="speed"), names)


def verdicts(table):
    extrapolator, fixed, arms = table.iloc[:, 0], table.iloc[:, 1], table.iloc[:, 2:]
    least = arms.div(extrapolator, axis=0).min()
    succeeds = (least >= 0.5) & (arms.mean() > fixed.mean())
    return pd.DataFrame({"least share of the extrapolator's": least, "succeeds": succeeds})


if __name__ == "__main__":
    table = by_speed([animatry.load_controller(file) for file in sys.argv[1:] or sys.exit(__doc__)])
    print(pd.concat([table, table.mean().to_frame("mean").T]).round(3), end="\n\n")
    print(verdicts(table).round(2))
