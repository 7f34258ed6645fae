import numpy as np
import pandas as pd
import pytest
from scipy import stats

import animatry
from animatry import studies
from animatry.measures import causal_structure
from animatry.measures.structure import QUANTITIES
from animatry.report.findings import Plate
from animatry.studies.animats import AnimatsStudy, claims, published
from animatry.studies.animats.lines import samples_of, summarise

STUDY = AnimatsStudy()


def invented(effects, runs=50):
    """Lines with the authors' means and spreads, or with Task 1's means in every condition."""
    spread, parts = stats.norm.ppf((np.arange(runs) + 0.5) / runs), []
    for condition in published.MEANS.index:
        like = condition if effects else "task-1"
        deviations = published.ERRORS.loc[like] * np.sqrt(published.LINES)
        part = pd.DataFrame(np.outer(spread, deviations), columns=deviations.index)
        part += published.MEANS.loc[like]
        part["fitness"] = part["fitness"].clip(upper=100)
        part["last_phi"] = np.arange(runs) % 2 * effects
        for name, r in published.CORRELATIONS.items():
            part[f"r_{name}"] = r.get(condition, 0) * effects + spread / 8
        parts.append(part.assign(condition=condition, run=range(runs)))
    return pd.concat(parts, ignore_index=True)


def test_lines_like_the_authors_pass_every_claim():
    lines = invented(effects=True)
    lines.loc[(lines["condition"] == "task-1") & (lines["run"] >= 37), "fitness"] = 100
    found = STUDY._judge(lines)
    assert len(found) == 17
    assert {claim.verdict for claim in found} == {"reproduced"}


def test_lines_without_the_effects_pass_only_the_claim_of_none():
    passed = [c.id for c in STUDY._judge(invented(effects=False)) if c.verdict == "reproduced"]
    assert passed == ["concepts-with-one-motor"]


@pytest.mark.parametrize(
    ("fitness", "runs"),
    [([80, 96, 70, 92, 88], [1, 3]), ([94, 94, 60], [0, 1]), ([91, 90, 89], []), ([100, 100], [])],
)
def test_the_fittest_lines_are_matched_by_fitness_alone(fitness, runs):
    harder = pd.DataFrame({"condition": "task-4", "run": range(len(fitness)), "fitness": fitness})
    lines = pd.concat([harder, pd.DataFrame({"condition": "task-1", "fitness": [90, 98]})])
    assert claims.matched(lines, 2)["run"].tolist() == runs


def test_a_line_is_its_last_fitness_its_late_means_and_its_rank_correlations():
    samples = pd.DataFrame({"condition": "task-1", "run": 0, "fitness": np.arange(8.0)})
    samples = samples.assign(**dict.fromkeys(QUANTITIES, 0.0))
    samples = samples.assign(concepts=np.arange(8.0) ** 3, sum_phi=-samples["fitness"])
    line = summarise(samples).iloc[0]
    assert line[["fitness", "sum_phi", "last_phi"]].tolist() == [7, -4.5, 0]
    assert line[["r_concepts", "r_sum_phi", "r_phi"]].tolist() == pytest.approx([1, -1, 0])


def small_study(folder, changes, handicap="one-sensor"):
    small = {"runs": 2, "optimiser.population": 8, "controller.hidden": 2}
    small |= {"optimiser.first": "random", "optimiser.sown_every": 2500}
    text = studies.experiment_file("animats").read_text("utf-8")
    text = text.replace("generations = 60000", "generations = 10").replace("= 512", "= 4")
    (folder / "mine.toml").write_text(text.replace("# one-sensor", handicap), "utf-8")
    experiment = animatry.Experiment.load(folder / "mine.toml", small | changes)
    return animatry.run(experiment, folder, workers=1, report=False)


@pytest.mark.filterwarnings("ignore:in . of the runs", "ignore:in 1. of the runs")
def test_a_small_study_with_a_handicap(tmp_path):
    results = small_study(tmp_path, {})
    samples = samples_of(results)
    assert samples["generation"].tolist() == [0, 4, 8] * 10
    table = results.lineage.query("condition == 'task-4' and run == 1")
    line = results.line_of_descent("task-4", 1, id=table["id"].iloc[-1])
    expected = causal_structure(results.task("task-4"), line.controllers, counts="transitions")
    np.testing.assert_array_equal(table[[f"structure_{name}" for name in QUANTITIES]], expected)

    findings = STUDY.findings(results)
    assert len(findings.claims) == 15
    assert {claim.verdict for claim in findings.claims} == {"inconclusive"}
    assert all(findings.open_points.values())
    rows = findings.exhibits[0].rows.set_index(["condition", "quantity"])
    last = samples.query("condition == 'task-2' and generation == 8")["fitness"].mean()
    assert rows.loc[("task-2", "fitness, %"), ["ours", "authors"]].tolist() == [last, 94.0]
    figures = [each.draw() for each in findings.exhibits if isinstance(each, Plate)]
    assert [len(figure.axes) for figure in figures] == [24, 3, 8, 6]
    assert all(len(each.numbers()) for each in findings.exhibits if isinstance(each, Plate))

    # These samples are too few for a full study: the late mean would take in the first generation.
    findings = AnimatsStudy(least_generations=10).findings(results)
    assert not findings.claims
    assert "a smaller keep_every" in findings.remarks[0]


@pytest.mark.filterwarnings("ignore:in . of the runs")
def test_a_structure_over_the_budget_is_not_taken_for_none(tmp_path):
    results = small_study(tmp_path, {"runs": 1, "measures.structure.hours": 1e-12})
    unknown = samples_of(results)["phi"].isna().sum()
    findings = STUDY.findings(results)
    assert not findings.claims
    assert f"{unknown} of 15 were over the budget" in findings.remarks[0]


@pytest.mark.filterwarnings("ignore:in . of the runs")
def test_a_handicap_that_is_cut_short_settles_nothing(tmp_path):
    shorter = "one-sensor.generations = 7\none-sensor"
    results = small_study(tmp_path, {"runs": 1, "keep_every": 1}, shorter)
    assert {c.provisional for c in AnimatsStudy(least_generations=10).claims(results)} == {True}
    assert {c.provisional for c in AnimatsStudy(least_generations=7).claims(results)} == {False}
