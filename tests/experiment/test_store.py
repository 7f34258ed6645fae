"""Nothing finished is lost, and whatever there is so far can be read."""

import shutil

import numpy as np
import pandas as pd
import pytest

import animatry
from animatry import Experiment, evaluate
from animatry.api.experiments import RunsFailed
from animatry.evolution import Cma
from animatry.experiment import SettingsError
from animatry.experiment.condition import Purpose
from animatry.experiment.execution import stretch
from animatry.experiment.store.arrays import load_arrays
from animatry.measures.statistics import compare
from tests.conftest import contents, edit, make_project, run, slow

QUIET = {"workers": 1, "report": False, "progress": False}


def stop_at(generation):
    return lambda seen: seen.generation == generation


def kept(folder):
    return contents(folder) | contents(folder, "runs/*/champion.json")


def test_an_abandoned_extension_leaves_the_earlier_results(project, tmp_path):
    first = run(project, tmp_path, report=True)
    earlier, champion, networks = kept(first.folder), first.champion(), first.networks()
    longer = {"generations": 200_000, "runs": 9, "measures.loops.limit": 5}
    so_far = run(project, tmp_path, longer, on_generation=stop_at(30))
    assert not so_far.finished
    assert so_far.runs["generations"].tolist()[:3] == [31, 12, 0]

    (tmp_path / "index.html").write_text("my own site")
    animatry.write_report(tmp_path)
    assert (tmp_path / "index.html").read_text() == "my own site"
    assert kept(first.folder) == earlier
    loaded = animatry.load(first.folder)
    assert loaded.champions.equals(first.champions)
    assert loaded.champion() == champion
    assert list(loaded.networks().networks) == list(networks.networks)
    assert loaded.extension.generations.equals(so_far.generations)

    seen = []
    assert kept(run(project, tmp_path, on_generation=seen.append).folder) == earlier
    assert not seen
    assert animatry.load(first.folder).extension is None


@pytest.fixture(scope="module")
def fresh(tmp_path_factory):
    """What runs of several lengths keep, if each is made in one go."""
    project = make_project(folder := tmp_path_factory.mktemp("fresh"))
    return {n: kept(run(project, folder / str(n), {"generations": n}).folder) for n in (20, 25, 40)}


@pytest.mark.parametrize("first", [slow(None), 4])
def test_a_run_that_went_too_far_can_end_earlier_and_then_go_on(project, tmp_path, fresh, first):
    if first:
        run(project, tmp_path, {"generations": first})
    run(project, tmp_path, {"generations": 200_000}, on_generation=stop_at(30))
    for generations, expected in fresh.items():
        assert kept(run(project, tmp_path, {"generations": generations}).folder) == expected


def test_an_extension_that_fails_leaves_the_earlier_tables(project, tmp_path, finished):
    earlier = kept(finished)
    project.with_name("broken.py").write_text(
        "from animatry.measures import Measure\n"
        "class Broken(Measure):\n"
        "    def __call__(self, task, networks, seed):\n"
        "        return [1 / (len(networks) == 1)]\n"
    )
    with pytest.raises(RunsFailed, match=r"(?s)4 of 4 runs failed.*still those of the earlier"):
        run(project, tmp_path, {"generations": 15, "measures.broken.name": "broken.py"})
    assert kept(finished) == earlier
    assert kept(run(project, tmp_path).folder) == earlier


def test_a_condition_that_was_given_up_is_still_protected(project, tmp_path, finished):
    whole = project.read_text()
    project.write_text(whole + "wild.task.wind = 3\n")
    run(project, tmp_path, on_generation=stop_at(2))
    project.write_text(whole)
    run(project, tmp_path)
    project.write_text(whole + "wild.task.wind = 4\n")
    with pytest.raises(SettingsError, match=r"task\.wind was 3"):
        run(project, tmp_path)


def test_a_task_that_failed_at_once_may_be_mended(project, tmp_path):
    edit(
        task := project.with_name("task.py"),
        "x, y = rng",
        "assert episodes != 16\n        x, y = rng",
    )
    with pytest.raises(RunsFailed):
        run(project, tmp_path)
    edit(task, "!= 16", "!= 17")
    assert len(run(project, tmp_path).champions) == 4


def test_what_is_derived_follows_a_run_that_is_evolved_again(project, tmp_path, monkeypatch):
    changes = {"optimiser.name": "cma", "runs": 1}
    before = run(project, tmp_path, changes)
    old, folder = before.champion("calm"), before.folder / "runs/calm-0"
    (folder / "checkpoint.npz").unlink()
    begin = Cma.begin  # as under a BLAS that rounds otherwise
    monkeypatch.setattr(Cma, "begin", lambda cma, *given: begin(cma.replace(sigma=0.6), *given))
    after = run(project, tmp_path, changes)
    assert old != after.champion("calm") == animatry.Network.load(folder / "champion.json")
    condition = Experiment.load(project, changes).conditions["calm"]
    seed = condition.stream(0, Purpose.TEST)
    scores = evaluate(condition.task, after.champion("calm"), episodes=16, seed=seed)
    assert scores["distance"].mean() == pytest.approx(after.champions["distance"][0], rel=1e-12)
    assert len(list(folder.glob("derived/*"))) == 1


def test_a_report_does_not_outlive_its_tables(project, tmp_path):
    folder = run(project, tmp_path, report=True).folder
    (folder / "figures/mine.png").write_bytes(b"my own")
    run(project, tmp_path)
    assert (folder / "report.html").exists()
    run(project, tmp_path, {"runs": 3})
    left = {path.name for path in folder.glob("[!r.]*/*")} | {p.name for p in folder.glob("*.*")}
    tables = {"champions.csv", "generations.csv", "individuals.csv", "runs.csv"}
    assert left == {*tables, "mine.png", "manifest.json", "repeat.zip", ".locks"}
    assert "puck" not in (tmp_path / "index.html").read_text()


def test_a_report_never_empties_tables_whose_runs_are_gone(finished):
    tables = contents(finished)
    shutil.rmtree(finished / "runs")
    with pytest.raises(ValueError, match="holds no replays"):
        animatry.write_report(finished)
    assert tables.items() <= contents(finished).items()


def test_history_is_only_appended_and_a_checkpoint_does_not_grow(tmp_path, monkeypatch):
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0.01)
    sizes, history = set(), b""
    for generations in 10, 100, 1000:
        experiment = Experiment(task="xor", optimiser="ga", generations=generations, runs=1)
        folder = animatry.run(experiment, tmp_path, **QUIET).folder / "runs/main-0"
        now = (folder / "history.bin").read_bytes()
        assert now.startswith(history)
        history = now
        held = load_arrays(folder / "checkpoint.npz")
        sizes.add(sum(x.nbytes for name, x in held.items() if "lineage" not in name))
        assert len(held["carried/lineage/tree"]) <= 17 * 100  # for each of the living
        with (folder / "history.bin").open("ab") as file:
            file.write(b"a record that a kill has torn")
    assert max(sizes) < 1.01 * min(sizes)


def test_a_history_too_large_to_hold_gives_the_same_results(
    project, tmp_path, straight, monkeypatch
):
    networks = list(straight.networks().networks)
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0.002)
    monkeypatch.setattr("animatry.experiment.store.chronicle._HELD_BYTES", 1000)
    read = run(project, tmp_path / "read")
    assert kept(read.folder) == kept(straight.folder)
    assert list(read.networks().networks) == networks


def test_a_watcher_sees_each_generation_once_and_stops_just_there(tmp_path):
    experiment, seen = Experiment(task="xor", generations=40, runs=2), []

    def watch(generation):
        seen.append(generation)
        if len(seen) == 50:
            loaded = animatry.load(tmp_path / "experiment")  # while it is running
            assert set(loaded.runs["status"]) <= {"unfinished", "complete"}
            raise StopIteration
        return len(seen) == 7 or ["a list, as from a plot"]

    so_far = animatry.run(experiment, tmp_path, on_generation=watch, **QUIET)
    assert so_far.runs["generations"].tolist() == [7, 0]
    assert so_far.generations["best_fitness"].tolist() == [g.best_fitness for g in seen]
    assert so_far.best_so_far() == max(reversed(seen), key=lambda g: g.best_fitness).best
    assert so_far.best_so_far().about["task"]["name"] == "xor"
    with pytest.raises(ValueError, match=r"not complete.*best_so_far"):
        so_far.champion()
    with pytest.raises(ValueError, match="no generation of it is stored"):
        so_far.best_so_far(run=1)
    assert not animatry.run(experiment, tmp_path, on_generation=watch, **QUIET).finished
    ended = animatry.run(experiment, tmp_path, on_generation=watch, **QUIET)
    assert sorted((g.run, g.generation) for g in seen) == list(np.ndindex(2, 40))
    assert kept(ended.folder) == kept(animatry.run(experiment, tmp_path / "b", **QUIET).folder)


def test_results_that_were_loaded_do_not_change_under_an_extension(project, tmp_path):
    early = run(project, tmp_path, {"generations": 3})
    champion = early.champion()
    run(project, tmp_path)
    assert early.generations["generation"].max() == 2
    assert early.champion() == champion


def test_folders_are_joined_and_labelled(tmp_path):
    a, b, c = (
        animatry.run(Experiment(name=name, task="xor", generations=3, seed=seed), out, **QUIET)
        for seed, (out, name) in enumerate(
            [(tmp_path, "a"), (tmp_path, "b"), (tmp_path / "x", "b")]
        )
    )
    joined = animatry.load([a.folder, b.folder])
    assert joined.conditions == ["a: main", "b: main"]
    assert joined.champion("b: main", 2) == b.champion(run=2)
    pd.testing.assert_series_equal(
        joined.champions["error"], pd.concat([a.champions, b.champions], ignore_index=True)["error"]
    )
    difference = b.champions["error"].mean() - a.champions["error"].mean()
    assert compare(joined.champions, "error")["difference"].item() == pytest.approx(difference)
    assert animatry.load([b.folder, c.folder]).conditions == [
        f"{tmp_path.name}/b: main",
        "x/b: main",
    ]
    assert animatry.load({"old": a.folder}).conditions == ["old: main"]
    with pytest.raises(ValueError, match="given twice"):
        animatry.load([a.folder, a.folder])
