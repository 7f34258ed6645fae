"""How each verdict moves with what the papers leave open, one point at a time.

    python -m findings.open_points [reaching|vehicles]

The hypothesis is that no verdict moves, and the main measure is each claim's own statistic. The
reaching runs are shorter than the paper's, so compare them with this map's own default.
"""

import sys
from pathlib import Path

import pandas as pd

import animatry
from animatry import studies

SMALLER = {
    "reaching": {
        "runs": 8,
        "generations": 60,
        "episodes": 64,
        "validation_episodes": 64,
        "study.least_generations": 60,
    },
    "vehicles": {"runs": 8, "measures.phi_off.of": "champions"},
}
VARIANTS = {
    "reaching": {
        "default": {},
        "hit radius 8": {"task.hit_radius": 8},
        "speed 0.02": {"task.target_speed": 0.02},
        "E in pixels": {"task.energy_factor": "pixels"},
        "delay 250": {"task.delay": 250},
        "no delay": {"task.delay": 0},
    },
    "vehicles": {
        "default": {},
        "lamp alone": {"task.ambient": 0},
        "with the sun": {"task.sun": 2.7},
        "unseen off": {"measures.phi.unseen": "off"},
        "interventional": {"measures.phi.tpm": "interventional"},
    },
}


def verdicts(paper):
    for variant, changes in VARIANTS[paper].items():
        changes = SMALLER[paper] | changes | {"name": f"{paper}, {variant}", "seed": 1}
        experiment = animatry.Experiment.load(studies.experiment_file(paper), changes)
        results = animatry.run(experiment, "results/open-points", report=False)
        for claim in studies.study_of(experiment.study).findings(results).claims:
            if not claim.id.startswith("phi_off"):
                yield variant, claim.id, *claim.interval, claim.verdict


if __name__ == "__main__":
    for paper in sys.argv[1:] or VARIANTS:
        columns = ["variant", "claim", "estimate", "low", "high", "verdict"]
        path = Path(__file__).parent / "tables" / f"open_points_{paper}.csv"
        path.parent.mkdir(exist_ok=True)
        pd.DataFrame(verdicts(paper), columns=columns).to_csv(
            path, index=False, float_format="%.4g"
        )
