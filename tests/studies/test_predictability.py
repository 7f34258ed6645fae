import json

import numpy as np
import pandas as pd
import pytest

import animatry
from animatry.studies import study_of
from animatry.studies.predictability import claims

RNG = np.random.default_rng(0)
ISP, ERRORS = RNG.uniform(0, 100, 127), RNG.normal(0, 20, (2, 127))


def test_only_a_spread_that_two_predictors_share_is_wide():
    def judged(isp):
        table = pd.DataFrame({"isp": isp + ERRORS[0], "isp_again": isp + ERRORS[1]})
        return claims.varies_widely(table, 10, 127)

    assert judged(ISP).verdict == "reproduced"
    assert judged(ISP).interval.estimate == pytest.approx(ISP.std(), abs=3)
    assert judged(50).verdict != "reproduced"


@pytest.mark.parametrize(
    ("steps", "verdict"),
    [
        (ISP + ERRORS[0], "reproduced"),
        (ISP, "reproduced"),
        (ERRORS[0] - ISP, "not reproduced"),
        (ERRORS[0], "inconclusive"),
        (5000, "inconclusive"),
    ],
)
def test_balancing_longer_is_judged_on_all_the_controllers(steps, verdict):
    table = pd.DataFrame({"isp": ISP, "harder": steps})
    assert claims.balances_longer(table, 10).verdict == verdict
    assert claims.balances_longer(table[:4], 10).verdict == "inconclusive"


@pytest.mark.slow
def test_only_successful_controllers_count(tmp_path):
    small = {"generations": 130, "runs": 6, "seed": 1000}
    (results,) = animatry.reproduce("predictability", tmp_path, small, workers=1)
    solved = results.champions.query("solved == 1")["run"].tolist()
    assert 0 < len(solved) < 6
    assert results.table("successes")["run"].tolist() == solved
    judged = json.loads((results.folder / "claims.json").read_text("utf-8"))
    assert [claim["verdict"] for claim in judged] == ["inconclusive"] * 2


def test_a_study_in_which_no_run_succeeds_says_so(tmp_path):
    small = {"generations": 1, "runs": 2, "seed": 1000}
    (results,) = animatry.reproduce("predictability", tmp_path, small, workers=1, report=False)
    findings = study_of(results.manifest.study).findings(results)
    assert findings.claims[0].papers_test == "0 of 2 runs succeeded"
    assert not findings.exhibits


def test_runs_that_stop_at_ended_unsolved_are_not_failures(tmp_path):
    small = {"generations": 2, "runs": 2, "seed": 1000, "stop_at": 1}
    (results,) = animatry.reproduce("predictability", tmp_path, small, workers=1, report=False)
    findings = study_of(results.manifest.study).findings(results)
    assert not findings.claims
    assert "stop_at ended 2 of 2" in findings.remarks[0]
