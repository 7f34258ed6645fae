"""What the report says of awkward experiments."""

import html

import numpy as np
import pandas as pd
import pytest

import animatry
from animatry import Task
from animatry.api.experiments import RunsFailed
from animatry.formatting import spreadsheet_cell
from animatry.measures.statistics import compare
from animatry.report.outcomes import differences, outcomes, summary

NAMES = ["runs", "mean", "outcome", "status", "note", "summary", "Index", "aux", "語" * 90]


class Echo(Task):
    inputs = ("x",)
    outputs = ("y",)
    fitness = "-runs"
    steps: int = 2
    doomed: bool = False

    def start(self, rng, episodes):
        return {"x": rng.uniform(-1, 1, episodes), "y": 0.0}

    def sense(self, s):
        return (s.x,)

    def act(self, s, outputs):
        s.y = outputs[0]

    def score(self, s):
        if self.doomed and len(s.y) == 7:  # a whole population, which no check before the run tries
            raise RuntimeError("=doomed")
        return {name: abs(s.y - s.x) + 2 for name in NAMES} | {"right": s.y * s.x > 0.2}


def experiment(**settings):
    usual = {"task": Echo(), "runs": 2, "generations": 2, "episodes": 4}
    return animatry.Experiment(
        **usual | {"optimiser": {"name": "neat", "population": 7}} | settings
    )


def evolve(out, report=False, **settings):
    return animatry.run(experiment(**settings), out, workers=1, progress=False, report=report)


def page_of(results):
    return html.unescape((results.folder / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def two(tmp_path_factory):
    conditions = {"_control": {}, "longer": {"task.steps": 3}}
    return evolve(tmp_path_factory.mktemp("two"), True, conditions=conditions, measures=["loops"])


@pytest.mark.filterwarnings("ignore:Glyph")
def test_any_word_names_a_score_and_none_names_a_file(two):
    table = pd.read_csv(two.folder / "tables/summary.csv").set_index(["outcome", "condition"])
    for name in NAMES:
        expected = two.champions.groupby("condition")[name].mean()
        assert table.loc[name, "mean"].to_dict() == pytest.approx(expected.to_dict())
    assert set(table["runs"]) == {2}
    stems = {path.stem for path in two.folder.glob("figures/*")}
    assert stems == {
        "behaviour",
        "champions",
        "effects",
        "generations",
        "networks",
        "search-species",
    }


def test_only_a_share_is_cut_at_1(two):
    results = animatry.load(two.folder)
    results.champions["right"], results.champions["loops"] = [0.22, 0.45] * 2, [0, 1] * 2
    results.manifest.header = results.manifest.header.replace(
        outcomes=("right", "loops", "fitness")
    )
    rows = summary(results).rows.groupby("outcome").first()
    assert rows.loc["right", ["low", "high"]].tolist() == [0, 1]
    assert rows.loc["loops", "low"] == 0 < 1 < rows.loc["loops", "high"]
    assert rows.loc["fitness", "low"] < 0
    assert differences(results)[0].rows.loc[0, ["low", "high"]].abs().max() <= 1


def test_a_count_at_its_limit_is_shown_as_a_lower_bound(two):
    results = animatry.load(two.folder)
    results.champions["loops"] = [100_000, 100_000, 3, 5]
    results.champions["loops_at_limit"] = [1, 1, 0, 0]
    results.manifest.header = results.manifest.header.replace(outcomes=("loops",))
    table = summary(results)
    assert table.shown["loops"][0] == "≥ 100000 (a lower bound: 2 at the limit)"
    assert table.rows["high"][0] == np.inf > table.rows["high"][1]
    assert differences(results)[0].rows["low"].item() == -np.inf


@pytest.mark.parametrize(
    ("first", "second", "shared"),
    [
        ("-runs", "- runs", True),
        ("-runs", "-mean", False),
        ("a Python function", "a Python function", False),
        ("the Python function f (1a)", "the Python function f (1a)", True),
        ("the Python function f (1a)", "the Python function f (2b)", False),
    ],
)
def test_only_a_shared_fitness_is_compared(two, first, second, shared):
    results = animatry.load(two.folder)
    for condition, fitness in zip(results.conditions, (first, second), strict=True):
        results.manifest.conditions[condition].settings["fitness"] = fitness
    assert ("fitness" in outcomes(results)) == shared
    row = compare(results, "fitness").iloc[0]
    assert np.isfinite(row["p"]) == shared == ("share a fitness" not in row["note"])


def test_failed_runs_are_counted_and_never_the_baseline(tmp_path):
    conditions = {"bad": {"task.doomed": True}} | {f"good {i}": {} for i in range(5)}
    with pytest.raises(RunsFailed) as failure:
        evolve(tmp_path, True, conditions=conditions, outcomes=["right"])
    results = failure.value.results
    rows = results.table("comparisons").set_index("condition")
    assert set(rows["against"]) == {"good 0"}
    assert rows.loc["bad", "runs":"dropped_against"].tolist() == [0, 2, 2, 0]
    assert rows["p"].isna().tolist() == [name == "bad" for name in rows.index]
    assert "left out of bad: 2 failed" in page_of(results)


def test_a_folder_with_no_complete_run_has_a_report(tmp_path):
    with pytest.raises(RunsFailed) as failure:
        evolve(tmp_path, True, task=Echo(doomed=True), conditions={"a": {}, "b": {}})
    results = failure.value.results
    assert "=doomed" in page_of(results)
    assert "No run is complete" in page_of(results)
    assert compare(results, "right")[["dropped", "dropped_against"]].to_numpy().tolist() == [[2, 2]]


def test_text_is_never_a_formula_to_a_spreadsheet():
    cells = [spreadsheet_cell(x) for x in ("=1+1", "\t@x", "-1 [-2, 0]", -1.0, "a-b")]
    assert cells == ["'=1+1", "'\t@x", "'-1 [-2, 0]", -1.0, "a-b"]
