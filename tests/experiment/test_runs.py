import sys

import numpy as np
import pytest

import animatry
from animatry import Experiment, Network, Task, evaluate
from animatry.api.experiments import RunsFailed
from animatry.experiment import SettingsError
from animatry.experiment.condition import Purpose
from animatry.experiment.execution import stretch
from animatry.measures import Measure
from tests.conftest import contents, run, slow

QUIET = {"workers": 1, "report": False, "progress": False}


def test_the_tables_are_tidy_and_the_champion_replays_its_logged_score(straight):
    assert len(straight.generations) == 2 * 2 * 12
    assert straight.individuals.groupby("generation").size().to_dict() == {0: 12, 3: 12, 11: 12}
    condition = Experiment.load(straight.folder.parent.parent / "experiment.toml").conditions[
        "gusty"
    ]
    logged = straight.champions.set_index(["condition", "run"]).loc["gusty", 1]
    seed = condition.stream(1, Purpose.TEST)
    scores = evaluate(condition.task, straight.champion("gusty", 1), episodes=16, seed=seed)
    assert scores["distance"].mean() == pytest.approx(logged["distance"], rel=1e-12)
    assert straight.champions["fitness"].nunique() == 4


@pytest.mark.parametrize("optimiser", ["neat", "ga", "cma"])
def test_more_generations_and_runs_equal_a_fresh_larger_run(
    project, tmp_path, monkeypatch, optimiser
):
    changes = {"optimiser.name": optimiser}
    whole = run(project, tmp_path / "whole", changes)
    judged = []
    monkeypatch.setattr(stretch, "zero_terms", lambda fitness, _: judged.append(1) or [])
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0.002)
    run(project, tmp_path / "parts", changes | {"generations": 5, "runs": 1})
    parts = run(project, tmp_path / "parts", changes)
    assert len(judged) == 2 * 2 * 12
    for pattern in "tables/*.csv", "runs/*/champion.json":
        assert contents(parts.folder, pattern) == contents(whole.folder, pattern)


@pytest.mark.slow
def test_three_workers_give_the_same_tables(project, tmp_path, straight):
    assert contents(run(project, tmp_path, workers=3).folder) == contents(straight.folder)


def test_three_shares_give_the_same_tables(project, tmp_path, straight):
    for index in 3, 1:
        assert not (run(project, tmp_path / "shares", share=(index, 3)).folder / "tables").exists()
    assert contents(run(project, tmp_path / "shares", share=(2, 3)).folder) == contents(
        straight.folder
    )


def test_a_new_measure_is_taken_from_the_stored_networks(project, tmp_path, straight):
    bare = {"measures.loops.limit": 1, "measures.loops.of": "champions"}
    assert run(project, tmp_path, bare).individuals["loops"].isna().any()
    checkpoints = [path.stat().st_mtime_ns for path in tmp_path.glob("puck/runs/*/checkpoint.npz")]
    assert contents(run(project, tmp_path).folder) == contents(straight.folder)
    assert checkpoints == [
        path.stat().st_mtime_ns for path in tmp_path.glob("puck/runs/*/checkpoint.npz")
    ]
    logged = run(project, tmp_path, {"measures.loops.of": "generations"}).generations
    assert logged["best_loops"].notna().all()


@pytest.mark.parametrize(
    ("changes", "difference"),
    [
        ({"optimiser.weight_rate": 0.123}, "optimiser.weight_rate was .*, and is now 0.123"),
        ({"seed": 1}, "seed was 0"),
        ({"runs": 1}, "runs has reached 2, and cannot fall"),
        ({"generations": 11}, "generations has reached 12, and cannot fall"),
        ({"fitness": "-distance - loops"}, "fitness was"),
        ({"grid.task.delay": [5]}, "calm is no longer there"),
    ],
)
def test_other_settings_are_refused_and_nothing_changes(project, straight, changes, difference):
    before = contents(straight.folder, "**/*")
    with pytest.raises(SettingsError, match=difference):
        run(project, straight.folder.parent, changes)
    assert contents(straight.folder, "**/*") == before


def test_a_folder_of_other_files_is_left_alone(project, tmp_path):
    (tmp_path / "puck").mkdir()
    (tmp_path / "puck/thesis.txt").write_text("years of work")
    with pytest.raises(SettingsError, match="holds other files"):
        run(project, tmp_path)


def test_a_run_starts_from_saved_networks_in_a_changed_world(project, tmp_path, straight):
    saved = straight.folder / "runs/calm-0/champion.json"
    changes = {"start_from": str(saved), "task.delay": 9, "keep": 12, "generations": 1}
    first = run(project, tmp_path, changes).networks("gusty").networks
    stimuli = np.random.default_rng(0).normal(size=(5, 4))
    expected = Network.load(saved).run(stimuli)
    assert any(np.allclose(network.run(stimuli), expected) for network in first)


class Lottery(Task):
    """An output above 0 gambles on 10, one time in five. Any other takes a steady 6."""

    inputs, outputs, fitness = ("one",), ("choice",), "gain"
    steps: int = 1

    def start(self, rng, episodes):
        return {"lucky": rng.random(episodes) < 0.2, "gain": 0}

    def sense(self, s):
        return (1.0,)

    def act(self, s, outputs):
        s.gain = np.where(outputs[0] > 0, 10 * s.lucky, 6)

    def score(self, s):
        return {"gain": s.gain}

    def factors(self, scores):
        return {"never": (scores["gain"] > 99).mean(axis=1)}


def test_the_steady_genome_is_champion_over_the_lucky(tmp_path):
    results = animatry.run(
        Experiment(task=Lottery(), episodes=1, generations=20), tmp_path, **QUIET
    )
    assert results.generations["best_fitness"].max() == 10
    assert (results.champions["gain"] == 6).all()


def test_a_factor_that_is_zero_for_everyone_is_named(tmp_path):
    experiment = Experiment(
        task=Lottery(), fitness="gain * never", episodes=1, generations=2, runs=1
    )
    with pytest.warns(UserWarning, match="never was 0 for everyone"):
        animatry.run(experiment, tmp_path, **QUIET)


def test_a_run_stops_at_a_goal_that_it_has_reached_but_not_at_a_lucky_one(tmp_path):
    settings = {"task": Lottery(), "episodes": 1, "generations": 30, "runs": 3}
    lucky = animatry.run(Experiment(stop_at=10, **settings), tmp_path / "lucky", **QUIET)
    assert (lucky.generations["best_fitness"] == 10).any()
    assert (lucky.runs["generations"] == 30).all()
    steady = animatry.run(Experiment(stop_at=6, **settings), tmp_path / "steady", **QUIET)
    assert (steady.runs["generations"] < 30).all()
    assert (steady.champions["fitness"] >= 6).all()
    more = Experiment(stop_at=6, **settings | {"generations": 50})
    assert animatry.run(more, tmp_path / "steady", **QUIET).runs.equals(steady.runs)


def test_a_goal_is_confirmed_on_as_many_episodes_as_the_fitness_is_written_for(tmp_path):
    settings = {"task": Lottery(), "episodes": 2, "generations": 60, "runs": 2, "stop_at": 20}
    experiment = Experiment(fitness=lambda terms: terms["gain"].sum(axis=1), **settings)
    results = animatry.run(experiment, tmp_path, **QUIET)
    assert (results.generations["best_fitness"] == 20).any()
    assert (results.runs["generations"] == 60).all()


class Treacherous(Lottery):
    """Gambling pays in training, but leaves a score or the state undefined in other episodes."""

    breaks: str = "score"

    def start(self, rng, episodes):
        return {"trap": np.arange(episodes) == 20, "gain": 0, "sprung": False}

    def act(self, s, outputs):
        s.sprung = s.trap & (outputs[0] > 0)
        s.gain = np.where(s.sprung & (self.breaks == "state"), np.nan, 2 + outputs[0])

    def score(self, s):
        return {"gain": np.where(s.sprung, np.nan, s.gain)}


@pytest.mark.parametrize("breaks", ["score", slow("state")])
def test_a_network_that_is_undefined_in_validation_cannot_be_champion(tmp_path, breaks):
    task = Treacherous(breaks=breaks)
    experiment = Experiment(task=task, episodes=1, generations=1, runs=1, measures=["loops"])
    results = animatry.run(experiment, tmp_path, **QUIET)
    assert results.generations["best_fitness"].item() > 2
    assert results.generations["best_validation_fitness"].isna().all()
    assert 1 < results.champions["fitness"].item() <= 2


class Quitter(Lottery):
    def start(self, rng, episodes):
        if episodes == 7:
            sys.exit()
        return super().start(rng, episodes)


def test_a_task_that_exits_fails_its_run(tmp_path):
    with pytest.raises(RunsFailed, match=r"test_runs.py, line \d+, in start: it called sys.exit"):
        animatry.run(Experiment(task=Quitter(), episodes=7, runs=1), tmp_path, **QUIET)


class Tank(Lottery):
    def act(self, s, outputs):
        s.gain = (1e8 + outputs[0]) - 1e8


def test_precision_applies_to_evolving_and_to_the_tables(tmp_path):
    grid = {"precision": ["float32", "float64"]}
    experiment = Experiment(task=Tank(), fitness="1 + gain", grid=grid, generations=5, runs=1)
    results = animatry.run(experiment, tmp_path, **QUIET)
    assert results.champions["gain"].round().tolist() == [0, 1]
    assert results.generations.groupby("condition")["best_fitness"].max().round().tolist() == [1, 2]


def test_a_measure_in_a_python_fitness_steers_evolution(tmp_path):
    class Weight(Measure):
        def __call__(self, task, networks, seed):
            return [network.weight.sum() for network in networks]

    settings = {"task": Lottery(), "measures": {"weight": Weight()}, "episodes": 1, "runs": 1}
    experiment = Experiment(fitness=lambda t: -abs(t.get("weight") - 3), generations=30, **settings)
    champion = animatry.run(experiment, tmp_path, **QUIET).champions
    assert champion["weight"].item() == pytest.approx(3, abs=0.05)


def test_phi_can_be_a_fitness_term(tmp_path):
    experiment = Experiment(
        task={"name": "vehicle", "steps": 60},
        optimiser={"name": "ga", "population": 10},
        controller={"hidden": 3},
        measures={"phi": {"of": "generations", "settling": "kept"}},
        fitness="phi_iit3",
        generations=8,
        runs=1,
    )
    log = animatry.run(experiment, tmp_path, **QUIET).generations
    assert log["best_fitness"].tolist() == log["best_phi_iit3"].tolist()
    assert log["best_fitness"].iloc[-1] > log["mean_fitness"].iloc[0] > 0


CELL = """
import numpy as np
from animatry import Task
from tests.experiment.test_runs import Lottery

class Fragile(Lottery):
    fault: str = "none"

    def start(self, rng, episodes):
        if self.fault == "raises" and episodes == 1:
            raise KeyError("only in a worker")
        return super().start(rng, episodes)

    def act(self, s, outputs):
        s.gain = np.sqrt(outputs[0]) if self.fault == "nan" else outputs[0]
"""


def test_a_notebook_task_runs_on_workers_and_failures_spare_the_other_runs(tmp_path):
    notebook = {"__name__": "__main__"}
    exec(CELL, notebook)
    assert not hasattr(sys.modules["__main__"], "Fragile")
    grid = {"task.fault": ["raises", "none", "nan"]}
    experiment = Experiment(
        task=notebook["Fragile"](), grid=grid, episodes=1, generations=3, runs=1
    )
    with pytest.raises(RunsFailed, match=r"2 of 3 runs failed.*only in a worker") as caught:
        animatry.run(experiment, tmp_path, workers=2, progress=False)
    assert "in start" in caught.value.__notes__[0]
    results = caught.value.results
    assert results.runs["status"].tolist() == ["failed", "complete", "failed"]
    assert "s.gain became NaN for controller" in results.runs["note"][2]
    assert "Runs that are missing" in (results.folder / "report.html").read_text("utf-8")
