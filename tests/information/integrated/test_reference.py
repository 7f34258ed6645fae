"""Values from PhiToolbox, phyid and scikit-learn."""

import json
from pathlib import Path

import numpy as np
import pytest

from animatry import information

FILE = Path(__file__).parents[1] / "reference" / "information.jsonl"
CASES = [json.loads(line) for line in FILE.read_text("utf-8").splitlines()]
OURS = {"phi_g_exact": "phi_g"}  # The file names the converged value apart.


def cases(*kinds):
    chosen = [case for case in CASES if case["kind"] in kinds]
    assert chosen
    return pytest.mark.parametrize("case", chosen, ids=lambda case: case["name"])


@cases("gaussian", "gaussian_series")
def test_integration(case):
    if "error" in case:
        with pytest.raises(information.Singular, match=r"singular.*average reference.*Leave out 1"):
            information.integration(case["series"], lag=case["lag"])
        return
    settings = {"unit": case["unit"], "workers": 1}
    if case["kind"] == "gaussian":
        data = information.Covariances(case["cov_past"], case["cov_cross"], case["cov_present"])
    else:
        data = np.array(case["series"])
        settings |= {
            "lag": case["lag"],
            "shrinkage": "ledoit_wolf" if "shrinkage" in case else None,
        }

    for partition, values in zip(case["partitions"], case["values"], strict=True):
        for measure, value in values.items():
            ours = OURS.get(measure, measure)
            found = information.integration(data, ours, partition=partition, **settings)
            if measure == "phi_g":  # PhiToolbox's solver can stop early.
                assert found.value <= value + 1e-6
            else:
                assert found.value == pytest.approx(value, abs=1e-8), measure
            assert found.information == pytest.approx(case["information"], abs=1e-8)
            assert found.shrinkage == pytest.approx(case.get("shrinkage", 0), abs=1e-12)

    for least in case.get("minimum", ()):
        ours = OURS.get(least["measure"], least["measure"])
        found = information.integration(data, ours, search=least["search"], **settings)
        assert found.value == pytest.approx(least["value"], abs=1e-5)
        if case["name"] != "ring_4":  # Its cuts tie.
            assert list(found.partition[1]) == least["side"]


@cases("phiid")
def test_phiid(case):
    series = np.array(case["series"])
    settings = {name: case[name] for name in ("lag", "estimator", "unit")}
    assert dict(information.phiid(*series.T, **settings)) == pytest.approx(case["atoms"], abs=1e-8)
    pairs = information.phiid_pairs(series, **settings)
    assert {atom: pairs[atom][0, 1] for atom in pairs} == pytest.approx(case["atoms"], abs=1e-8)
