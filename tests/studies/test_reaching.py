"""That the reaching study runs and says what it found. No test asks a paper's claim to hold."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from typer.testing import CliRunner

import animatry
from animatry import Experiment, studies
from animatry.cli import app
from animatry.engine import Evaluator
from animatry.studies.reaching.evidence import Evidence
from animatry.tasks import Reaching
from animatry.tasks.reaching_settings import FIRST_GEOMETRY

SMALL = {
    "generations": 6,
    "optimiser.population": 12,
    "optimiser.add_connection": 0.5,  # so that loops come early
    "task.steps": 1500,
    "task.hit_radius": 30,
    "study.tests": 4,
    "stop_at": 1e9,  # which so large a hand would otherwise reach
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    changes = [f"--set={key}={value}" for key, value in SMALL.items()]
    result = CliRunner().invoke(
        app, ["reproduce", "reaching", "--runs=2", "--workers=1", f"--out={out}", *changes]
    )
    assert result.exit_code == 0, result.output
    return animatry.load(out / "reaching")


def claims(results):
    return {c["id"]: c for c in json.loads((results.folder / "claims.json").read_bytes())}


@pytest.mark.slow
def test_the_report_has_the_papers_figures_and_every_open_point_is_a_setting(results):
    assert {path.name[3] for path in results.folder.glob("figures/fig*.pdf")} == set("2345678")
    page = (results.folder / "report.html").read_text("utf-8")
    for _, keys in studies.study_of(results.manifest.study).open_points:
        assert all(re.search(f"<code>(&#39;)?{key}=", page) for key in keys.split())
    assert 'id="exhibit-papers_test"' in page  # so its file goes when the page is stale
    assert "reaching/report.html" in (results.folder.parent / "index.html").read_text("utf-8")


@pytest.mark.slow
def test_short_runs_settle_nothing_and_say_so(results):
    assert {claim["verdict"] for claim in claims(results).values()} == {"inconclusive"}
    assert "they settle no claim" in (results.folder / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_claims_interval_is_that_of_the_runs(results):
    five = {name: 100 * x for name, x in results.champions.groupby("condition")["5_hit"]}
    expected = stats.ttest_ind(five["ER"], five["R"], equal_var=False).confidence_interval()
    claim = claims(results)["5_hit-ER-over-R"]
    assert (claim["low"], claim["high"]) == pytest.approx(tuple(expected))


@pytest.mark.slow
def test_the_papers_test_is_that_of_the_tested_champions(results):
    five = dict(list(results.table("papers_test").groupby("condition")["5_hit"]))
    p = stats.mannwhitneyu(five["ERT"], five["RT"]).pvalue
    said = claims(results)["5_hit-ERT-over-RT"]["papers_test"]
    assert said.startswith(f"{five['ERT'].median() - five['RT'].median():.3g}, from ERT")
    assert said.endswith(f"p = {p:.3g}")


@pytest.mark.slow
def test_each_generations_loops_and_scores_are_those_of_one_network(results):
    bests = Evidence(results).bests
    assert len(bests) == len(results.generations)
    assert bests["loops"].nunique() > 1
    for (condition, run), rows in bests.groupby(["condition", "run"]):
        stored = results.networks(condition, run)
        networks = stored.where(stored.rank == 0).networks
        assert rows["connections"].tolist() == [network.connections for network in networks]
    key = ["condition", "run", "generation"]
    last = bests.merge(results.individuals.query("rank == 0"), on=key)
    assert len(last) == 8
    for column in "loops", "5_hit":
        np.testing.assert_allclose(last[f"{column}_x"], last[f"{column}_y"])


@pytest.mark.slow
def test_claims_are_judged_without_playing_an_attempt(results, monkeypatch):
    monkeypatch.delattr(Evaluator, "evaluate")
    found = studies.study_of(results.manifest.study).claims(results)
    assert {c.id: str(c.interval) for c in found} == {
        name: claim["ours"] for name, claim in claims(results).items()
    }


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_one_run_settles_nothing(tmp_path):
    changes = SMALL | {"runs": 1, "generations": 2, "study.least_generations": 1}
    (one,) = animatry.reproduce(
        "reaching", tmp_path, changes, report=False, workers=1, progress=False
    )
    found = studies.study_of(one.manifest.study).findings(one).claims
    assert len(found) > 10
    assert {claim.verdict for claim in found} == {"inconclusive"}


def settings(experiment):
    return {name: condition.settings for name, condition in experiment.conditions.items()}


def test_every_reading_differs_from_the_study_and_from_the_others():
    study = Experiment.load(studies.experiment_file("reaching"))
    readings = study.read_otherwise()
    assert len({repr(settings(each)) for each in (study, *readings.values())}) == len(readings) + 1
    assert readings["full-circle"].conditions["ER"].task == Reaching(**FIRST_GEOMETRY)


def test_the_replication_is_the_study_with_more_runs_and_another_seed():
    study = Experiment.load(studies.experiment_file("reaching"))
    replication = Experiment.load(Path(__file__).parents[2] / "findings" / "reaching.toml")
    assert settings(replication) == settings(study)
    assert (replication.readings, replication.study) == (study.readings, study.study)
    assert replication.header.runs == 30
    assert replication.header.seed != study.header.seed


@pytest.mark.slow
def test_only_readings_of_es_strength_join_its_sweep(results, tmp_path):
    def read(name, changes):
        changes = SMALL | {"runs": 2} | changes
        options = {"report": False, "workers": 1, "progress": False}
        return animatry.reproduce("reaching", tmp_path / name, changes, **options)[0]

    study = studies.study_of(results.manifest.study)
    readings = {"": results, "fixed": read("fixed", {"redraw": False, "task.energy_strength": 2})}
    assert study.across(readings) == []
    readings["free"] = read("free", {"task.energy_strength": 0})
    plate, table = study.across(readings)
    five = table.rows.query("effect_on == '5_hit'")
    assert five["price"].tolist() == [0, pytest.approx(0.087, abs=0.001)]
    assert five["estimate"].iloc[1] == pytest.approx(claims(results)["5_hit-with-E"]["estimate"])
    assert [0, five["price"].iloc[1]] in [list(x.get_xdata()) for x in plate.draw().axes[0].lines]
