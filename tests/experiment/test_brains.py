"""Every kind of controller in an experiment, a user's included."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import animatry
from animatry import Experiment, evaluate
from animatry.brains import Ctrnn
from animatry.cli import app
from animatry.experiment import SettingsError
from animatry.tasks import Xor
from tests.conftest import contents, edit, run

QUIET = {"workers": 1, "report": False, "progress": False}
OWN = Path(__file__).with_name("own_parts.py")
MIXED = """
name = "mixed"
task = "xor"
runs = 1
generations = 6
controller.hidden = 2
optimiser.population = 8

[conditions]
own.controller.name = "brain.py"
built.controller.name = "ctrnn"
plain.controller.name = "network"
"""


def make_mixed(folder):
    folder.mkdir(exist_ok=True)
    shutil.copy(OWN, folder / "brain.py")
    (folder / "experiment.toml").write_text(MIXED)
    return folder / "experiment.toml"


@pytest.fixture
def mixed(tmp_path):
    return make_mixed(tmp_path / "project")


@pytest.fixture(scope="module")
def evolved(tmp_path_factory):
    project = make_mixed(tmp_path_factory.mktemp("evolved"))
    return project, run(project, project.parent / "out")


def call(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_conditions_mix_brains_and_each_gets_its_own_optimiser(evolved):
    _, results = evolved
    kinds = [
        [results.settings(name)[f"{key}.name"] for key in ("controller", "optimiser")]
        for name in results.conditions
    ]
    assert kinds == [["Leaky", "ga"], ["ctrnn", "ga"], ["network", "neat"]]
    for name, logged in zip(results.conditions, results.champions["error"], strict=True):
        assert results.settings(name)["controller.hidden"] == 2
        assert evaluate(Xor(), results.champion(name))["error"].mean() == pytest.approx(logged)


def test_a_folder_of_a_users_brain_opens_without_its_code(evolved, tmp_path):
    project, results = evolved
    folder = Path(shutil.copytree(results.folder, tmp_path / "mixed"))
    loaded = animatry.load(folder)
    assert loaded.champion("own") == results.champion("own")
    with pytest.raises(ValueError, match="Leaky, is not part of animatry"):
        evaluate(Xor(), loaded.champion("own"))
    drawing, wiring = loaded.drawing("own"), results.champion("own").wiring
    assert drawing.unit_names == ("y[0]", "y[1]")
    assert drawing.weight.tolist() == wiring.weight.tolist() != []
    assert len(loaded.drawing("plain").source) == results.champion("plain").connections
    assert animatry.write_report(folder)[0].exists()

    given = animatry.load(folder, brain=project.with_name("brain.py"))
    for controller in given.champion("own"), given.best_so_far("own"):
        assert evaluate(Xor(), controller)["error"].shape == (1, 4)
    with pytest.raises(ValueError, match="not of gru"):
        animatry.load(folder, brain="gru")
    shutil.copy(OWN, edited := tmp_path / "edited.py")
    edit(edited, "GAIN = 1.0", "GAIN = 2.0")
    with pytest.warns(UserWarning, match="the value of GAIN has changed"):
        animatry.load(folder, brain=edited)


def test_a_champions_file_takes_its_brain(evolved, tmp_path):
    project, results = evolved
    file, brain = results.folder / "runs/own-0/champion.json", project.with_name("brain.py")
    with pytest.raises(ValueError, match="no code is stored"):
        animatry.load_controller(file)
    with pytest.raises(ValueError, match="brain is Leaky, not ctrnn"):
        animatry.load_controller(file, Ctrnn)
    own = results.champion("own").brain
    for given in brain, own, type(own):
        assert animatry.load_controller(file, given).run([[1, 0]]).shape == (1, 1)
    built_in = results.folder / "runs/built-0/champion.json"
    assert animatry.load_controller(built_in) == results.champion("built")

    gif, dot = tmp_path / "a.gif", tmp_path / "a.dot"
    assert "--brain" in call("replay", file, "--out", gif).output
    assert "Wrote" in call("replay", file, "--out", gif, "--brain", brain).output
    assert call("export", file, "--to", "dot", "--out", dot, "--brain", brain).exit_code == 0
    assert "y[1]" in dot.read_text()
    assert "brain is Leaky" in call("export", file, "--to", "webots", "--out", tmp_path).output


def test_a_users_brain_extends_on_workers_and_is_part_of_the_identity(mixed, evolved, tmp_path):
    run(mixed, tmp_path, {"generations": 3})
    edit(brain := mixed.with_name("brain.py"), "    units =", "    # A remark.\n    units =")
    extended = run(mixed, tmp_path, workers=2)
    for pattern in "tables/*.csv", "runs/*/champion.json":
        assert contents(extended.folder, pattern) == contents(evolved[1].folder, pattern)
    whole = brain.read_text()
    for old, new, difference in [
        ("GAIN = 1.0", "GAIN = 1.5", "the value of GAIN in the controller changed"),
        ("n, 1, 10", "n, 1, 20", "the code of Leaky.genes in the controller changed"),
        ('units = ("y",)', "units = ()", "the class Leaky in the controller changed"),
    ]:
        brain.write_text(whole.replace(old, new))
        with pytest.raises(SettingsError, match=difference):
            run(mixed, tmp_path)
    brain.write_text(whole)
    with pytest.raises(SettingsError, match=r"controller\.name was 'ctrnn', and is now 'gru'"):
        run(mixed, tmp_path, {"conditions.built.controller.name": "gru"})


def test_a_brain_is_known_by_its_data_and_by_genes_declared_outside_it(mixed, tmp_path):
    brain, data = mixed.with_name("brain.py"), mixed.with_name("gain.txt")
    data.write_text("1.0")
    edit(brain, "animatry.Gene(n, 1, 10)", "TAU")
    read = "float(np.loadtxt(__file__.replace('brain.py', 'gain.txt')))"
    edit(brain, "GAIN = 1.0", f"GAIN = {read}\nTAU = animatry.Gene(2, 1, 10)")
    run(mixed, tmp_path)
    data.write_text("1.00")
    with pytest.raises(SettingsError, match=r"gain\.txt changed"):
        run(mixed, tmp_path)
    data.write_text("1.0")
    edit(brain, "2, 1, 10", "2, 1, 9")
    with pytest.raises(SettingsError, match="the value of TAU"):
        run(mixed, tmp_path)


@pytest.mark.slow
def test_a_brain_from_a_notebook_runs_on_workers_and_is_watched(evolved, tmp_path):
    notebook, seen = {"__name__": "__main__"}, []
    exec(OWN.read_text(), notebook)
    settings = {"task": "xor", "runs": 2, "generations": 6, "optimiser": {"population": 8}}
    experiment = Experiment(conditions={"own": {}}, controller=notebook["Leaky"](), **settings)
    options = QUIET | {"workers": 2, "on_generation": seen.append}
    results = animatry.run(experiment, tmp_path, **options)
    assert results.champion() == evolved[1].champion("own")
    assert seen[-1].best.run([[0, 1]]).shape == (1, 1)


def test_a_brain_starts_from_its_own_champions_only(mixed, evolved, tmp_path):
    saved = evolved[1].folder / "runs/own-0/champion.json"
    changes = {"conditions.own.start_from": [str(saved)], "generations": 1}
    assert evolved[1].champion("own") in list(run(mixed, tmp_path, changes).networks().networks)
    with pytest.raises(
        SettingsError, match="holds a Leaky controller, but this experiment evolves"
    ):
        Experiment.load(mixed, {"start_from": str(saved)})
    with pytest.raises(SettingsError, match=r"start_from: champion.json has .* the genes"):
        Experiment.load(mixed, changes | {"controller.hidden": 3})


@pytest.mark.parametrize(
    ("old", "new", "fault"),
    [
        ("g.w_in @ x", "g.w_inn @ x", r"controller: brain.py, line \d+, in step"),
        ("return np.tanh(GAIN", "return s.y + 0 * np.tanh(GAIN", "controller: .*outputs?"),
        (
            "        n = self",
            "        global GAIN\n        GAIN += 1\n        n = self",
            "keeps state",
        ),
        ("def step", "def stop", "Leaky needs a method called step"),
    ],
)
def test_a_brains_faults_are_told_before_any_run(mixed, old, new, fault):
    edit(mixed.with_name("brain.py"), old, new)
    with pytest.raises(SettingsError, match=fault) as caught:
        Experiment.load(mixed)
    assert "optimiser" not in str(caught.value)
    assert call("check", mixed.with_name("brain.py"), "--task", "xor").exit_code == 1


@pytest.mark.parametrize(
    ("changes", "fault"),
    [
        ({"optimiser.name": "neat"}, "(?i)optimiser: .*neat"),
        ({"controller.hiden": 3}, "controller.hiden: unknown setting; did you mean hidden"),
        ({"conditions.built.controller.name": "ctrn"}, "one of network, ctrnn"),
        ({"conditions.built.controller.recurrent": False}, "controller.recurrent: unknown"),
    ],
)
def test_settings_that_no_brain_can_take_are_named(mixed, changes, fault):
    with pytest.raises(SettingsError, match=fault):
        Experiment.load(mixed, changes)


def test_check_tries_all_that_a_file_holds(mixed):
    brain = mixed.with_name("brain.py")
    assert call("check", brain).output == "Leaky passes.\nClimb passes.\n"
    assert "Leaky on Xor passes. A random" in call("check", brain, "--task", "xor").output
    assert "hiden" in call("check", brain, "--set", "hiden=3").output
    assert "has no brain" in call("check", "xor", "--task", "xor").output
    assert call("check", "ga").output == "Genetic passes.\n"
    brain.write_text(brain.read_text() + "from animatry.tasks import Xor\nclass Mine(Xor): ...")
    said = call("check", brain).output.splitlines()
    assert [line.partition(" passes")[0] for line in said] == ["Mine", "Leaky on Mine", "Climb"]
    assert np.isfinite(animatry.check(Ctrnn(hidden=2), task=Xor())["error"]).all()


class Coin(animatry.Brain):
    """Answers 1 with a probability that evolves."""

    output_range = (0.0, 1.0)

    def genes(self, inputs, outputs):
        return {"p": animatry.Gene((), 0.4, 0.6)}

    def step(self, g, s, x):
        return [np.where(s.uniform() < g.p, 1.0, 0.0)]


@pytest.mark.filterwarnings("ignore:in 1 of the runs")
def test_a_noisy_brain_meets_fixed_cases_afresh_and_is_tested_on_many_repeats(tmp_path):
    settings = {"task": "xor", "controller": Coin(), "runs": 1, "generations": 30}
    results = animatry.run(Experiment(stop_at=16, **settings), tmp_path, **QUIET)
    assert results.generations["best_fitness"].nunique() > 1
    assert results.runs["generations"].item() == 30
    assert results.settings("main")["test_episodes"] == 200
    assert results.champions["error"].item() == pytest.approx(0.5, abs=0.1)
    with pytest.raises(SettingsError, match="Give a multiple of 4"):
        Experiment(test_episodes=10, **settings)


class Lottery(animatry.Task):
    """The score is a number that all the episodes of a draw share."""

    inputs, outputs, fitness = ("nothing",), ("anything",), "prize"
    steps: int = 1

    def start(self, rng, episodes):
        return {"prizes": animatry.Shared(rng.random(2))}

    def sense(self, s):
        return (0.0,)

    def act(self, s, outputs):
        pass

    def score(self, s):
        return {"prize": s.prizes[0] + 0 * s.step}


def test_a_random_shared_array_is_drawn_many_times_for_the_test(tmp_path):
    experiment = animatry.Experiment(task=Lottery(), generations=1, runs=4, name="lottery")
    results = animatry.run(experiment, tmp_path, workers=1, report=False)
    assert (abs(results.champions["prize"] - 0.5) < 0.13).all()
