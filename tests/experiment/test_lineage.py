"""Lines of descent and thinned genomes, against a plain record of every birth."""

import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib.figure import Figure

import animatry
from animatry import Experiment
from animatry.experiment.execution import curator, stretch
from animatry.experiment.store import genealogy, genomes
from animatry.experiment.store.run_folder import RunFolder
from animatry.measures import count_loops
from animatry.report import plot_generations
from animatry.tasks import Xor
from tests.conftest import contents
from tests.experiment.test_runs import QUIET

pytestmark = pytest.mark.filterwarnings("ignore:in 1 of the runs")


class RandomXor(Xor):
    @property
    def cases(self):
        return None

    def start(self, rng, episodes):
        a, b = rng.integers(2, size=(2, episodes))
        return {"a": a, "b": b, "answer": 0.0}


SEARCHES = {
    "neat": {"task": "xor", "optimiser": {"name": "neat", "population": 12}},
    "noisy slots": {
        "task": RandomXor(),
        "episodes": 4,
        "optimiser": {"name": "ga", "population": 8},
    },
    "bytes": {"task": "xor", "controller": "markov", "optimiser": {"population": 8}},
    "means": {"task": "xor", "optimiser": {"name": "cma", "population": 8}},
    "archive": {
        "task": "xor",
        "optimiser": {"name": "ga", "population": 8},
        "selection": {"name": "map-elites", "ranges": [[0, 1], [0, 1]]},
        "behaviour": ["error", "correct"],
    },
}


def evolve(out, settings, **options):
    return animatry.run(Experiment(runs=1, **settings), out, **QUIET, **options)


@pytest.fixture
def births(monkeypatch):
    """For each id: its generation, its first parent, its fitness and its controller."""
    born, note = {}, curator.Curator.note

    def noting(self, generation, networks, ids, parents, fitness, behaviour):
        for i, individual in enumerate(ids.tolist()):
            born.setdefault(individual, (generation, parents[i, 0], fitness[i], networks[i]))
        note(self, generation, networks, ids, parents, fitness, behaviour)

    monkeypatch.setattr(curator.Curator, "note", noting)
    return born


def plain_line(births, end, every):
    whole = [end]
    while births[whole[0]][1] >= 0:
        whole.insert(0, births[whole[0]][1])
    firsts = {births[each][0] // every: each for each in reversed(whole)}
    return sorted({*firsts.values(), *(x for x in whole if births[x][0] % every == 0), end})


@pytest.mark.parametrize("every", [1, 8])
@pytest.mark.parametrize("search", SEARCHES)
def test_lines_are_those_of_a_plain_record(tmp_path, monkeypatch, births, search, every):
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0.004)
    monkeypatch.setattr(genealogy, "_FRESH_ROWS", 20)
    monkeypatch.setattr(genealogy, "_HELD_WHOLE", 0)
    monkeypatch.setattr(genealogy, "_HELD_FOR_EACH", 1 if search == "archive" else 16)
    results = evolve(tmp_path, SEARCHES[search] | {"generations": 60, "keep_every": every})
    lines = [results.line_of_descent(), *(results.line_of_descent(member=i) for i in range(4))]
    if (archive := results.archive()) is not None:
        lines += [results.line_of_descent(id=each) for each in archive["id"]]
    assert lines[0][-1] == results.champion()
    assert max(map(len, lines)) > 2
    for line in lines:
        assert line.ids.tolist() == plain_line(births, line.ids[-1], every)
        found = zip(line.generation, line.parents[:, 0], line.fitness, line, strict=True)
        assert list(found) == [births[each] for each in line.ids]


def test_a_line_passes_through_a_sample_that_became_the_mean(tmp_path, births):
    settings = {"task": "xor", "optimiser": {"name": "es", "population": 8}, "generations": 5}
    experiment = Experiment(**settings)
    experiment.conditions["main"].search(0).ask()[0].save(file := tmp_path / "founder.json")
    births.clear()
    results = evolve(tmp_path, settings | {"start_from": [str(file)]})
    line = results.line_of_descent(member=3)
    assert line.generation[:2].tolist() == [0, 0]
    assert line.parents[:, 0].tolist() == [-1, *line.ids[:-1]]
    assert list(results.controllers(line.ids[::-1])) == [births[x][3] for x in line.ids[::-1]]
    assert list(results.line_of_descent(id=line.ids[2])) == list(line)[:3]
    assert len(results.controllers([])) == 0


def test_the_lineage_table_is_the_same_however_a_run_was_made(tmp_path, monkeypatch):
    settings = SEARCHES["noisy slots"] | {"measures": {"loops": {"of": "lineage"}}, "keep_every": 3}
    settings |= {"lineage_of": "last"}
    whole = {n: evolve(tmp_path / str(n), settings | {"generations": n}) for n in (20, 25, 50)}
    table, line = whole[50].lineage, whole[50].line_of_descent(member=0)
    assert table["id"].tolist() == line.ids.tolist()
    assert table["loops"].tolist() == [count_loops(each) for each in line]
    assert whole[50].champions["loops"].notna().all()

    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0.002)
    evolve(tmp_path, settings | {"generations": 7})
    evolve(tmp_path, settings | {"generations": 999}, on_generation=lambda g: g.generation == 40)
    for count, expected in whole.items():  # the first two go back on what was evolved
        parts = evolve(tmp_path, settings | {"generations": count})
        assert contents(parts.folder) == contents(expected.folder)
        for member in None, 5:
            ours, theirs = (r.line_of_descent(member=member) for r in (parts, expected))
            assert list(ours) == list(theirs)
    bare = evolve(tmp_path, settings | {"generations": 50, "measures": ["loops"]})
    assert bare.lineage.empty
    assert not (bare.folder / "tables/lineage.csv").exists()


def test_large_genomes_thin_out_but_every_record_is_kept(tmp_path, monkeypatch):
    monkeypatch.setattr(genomes, "_KEPT_BYTES", 5000)
    settings = {"task": "xor", "optimiser": "cma", "controller": {"hidden": 2}, "generations": 200}
    seen = []
    results = evolve(tmp_path, settings, on_generation=seen.append)
    log, stored = results.generations, results.networks()
    first = 5000 // genomes.total_bytes(stored.networks[:1])
    records = log["best_fitness"] > log["best_fitness"].cummax().shift(fill_value=-1)
    strides = np.select([log.index < first << k for k in range(9)], 1 << np.arange(9))
    expected = log.index[records | (log.index % strides == 0) | (log.index == 199)]
    assert stored.generation[stored.rank == 0].tolist() == expected.tolist()
    assert len(expected) < 190
    assert log["best_error"][expected].notna().all()
    assert log["best_error"].isna().any()
    drawn = plot_generations(results, "best_error", Figure().subplots()).lines[0].get_xydata()
    assert drawn.tolist() == log[["generation", "best_error"]].dropna().to_numpy().tolist()
    assert list(stored.where(stored.rank == 0).networks) == [seen[g].best for g in expected]


def test_a_best_that_stays_the_best_is_stored_and_validated_once(tmp_path, monkeypatch):
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", 0)
    results = evolve(tmp_path, SEARCHES["archive"] | {"generations": 40})
    files, log = RunFolder.of(results.folder, "main", 0), results.generations
    stored = files.chronicle(files.checkpoint())
    assert (
        (stored.generation[stored.rank == 0] < 39).sum() == log["best_fitness"][:-1].nunique() < 20
    )
    assert log["best_validation_fitness"].tolist() == log["best_fitness"].tolist()
    assert results.networks().generation[:40].tolist() == list(range(40))


def test_the_tree_of_the_living_stays_small(tmp_path):
    sizes = []
    for generations in 100, 1500:
        results = evolve(tmp_path, SEARCHES["noisy slots"] | {"generations": generations})
        sizes.append(
            len(RunFolder.of(results.folder, "main", 0).checkpoint().carried["lineage/tree"])
        )
    assert max(sizes) <= 17 * 8
    assert len(results.line_of_descent(member=0)) > 1


def test_a_folder_from_before_lineages_says_so(tmp_path):
    kept = next(Path(__file__).with_name("format-2").rglob("manifest.json")).parent
    results = animatry.load(shutil.copytree(kept, tmp_path / "old"))
    with pytest.raises(ValueError, match="has no lineage"):
        results.line_of_descent()
    assert results.lineage.empty
    assert results.front() is results.archive() is results.behaviours() is results.species() is None


def test_a_run_that_began_without_a_lineage_goes_on_without_one(tmp_path):
    settings = SEARCHES["neat"] | {"measures": {"loops": {"of": "lineage"}}}
    files = RunFolder.of(evolve(tmp_path, settings | {"generations": 3}).folder, "main", 0)
    files.save(replace(files.checkpoint(), carried={}))
    results = evolve(tmp_path, settings | {"generations": 6})
    assert "it has no lineage" in results.runs["note"].item()
    assert results.lineage.empty
    assert results.champions.equals(evolve(tmp_path / "b", settings | {"generations": 6}).champions)


def test_the_first_born_is_not_chosen_for_its_fitness(tmp_path):
    settings = {"task": "xor", "controller": {"name": "markov", "length": 1000}, "generations": 6}
    settings |= {"optimiser": {"name": "byte-ga", "elites": 0, "population": 10}}
    settings |= {"measures": {"loops": {"of": "lineage"}}, "lineage_of": "first-born"}
    table = evolve(tmp_path, settings).lineage
    assert table["generation"].tolist() == [0, 1, 2, 3, 4, 5]
    assert table["id"].iloc[-1] == 50
