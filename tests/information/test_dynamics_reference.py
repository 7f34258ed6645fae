import json
from pathlib import Path

import numpy as np
import pytest

from animatry import information as inf

LINES = (Path(__file__).parent / "reference/information.jsonl").read_text("utf-8").splitlines()
CASES = [case for case in map(json.loads, LINES) if "queries" in case]
KEYWORDS = {"k": "k", "l": "l", "delta": "delta", "u": "lag", "kappa": "neighbours"}
CALLS = {
    "entropy": inf.entropy,
    "mi": inf.mutual_information,
    "cmi": inf.mutual_information,
    "ais": inf.storage,
    "predictive": inf.predictive_information,
    "sensor_motor": inf.sensor_motor,
    "representation": inf.representation,
    "te": lambda a, b, c=None, **rest: inf.transfer_entropy(a, b, given=c, **rest),
    "pid_imin": lambda *abc, **rest: inf.decomposition(*abc, redundancy="imin", **rest),
    "pid_mmi": lambda *abc, **rest: inf.decomposition(*abc, redundancy="mmi", **rest),
}


@pytest.mark.filterwarnings("ignore:.*too many to count")
@pytest.mark.parametrize("case", CASES, ids=[case["name"] for case in CASES])
def test_other_programs_agree(case):
    trials = [np.array(trial) for trial in case["trials"]]
    for query in case["queries"]:
        signals = [[trial[:, query[key]] for trial in trials] for key in "abc" if key in query]
        found = CALLS[query["measure"]](
            *signals,
            estimator=query["estimator"].replace("plugin", "discrete"),
            unit=case["unit"],
            **{name: query[key] for key, name in KEYWORDS.items() if key in query},
        )
        value = list(found.parts.values()) if "pid" in query["measure"] else found.value
        assert value == pytest.approx(query["value"], abs=1e-10), query
