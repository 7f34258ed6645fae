"""`new` and `check`, as someone meets them in their first minutes."""

import pytest
from typer.testing import CliRunner

import animatry
from animatry.cli import app
from animatry.report.outcomes import differences
from tests.conftest import edit, run


def call(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)))


def test_in_the_starter_memory_helps_in_the_dark(tmp_path):
    *_, file = animatry.new(tmp_path)
    results = run(file, tmp_path, {"grid.task.delay": [20], "runs": 4})
    (row,) = differences(results)[0].rows.itertuples()
    assert (row.condition, row.against) == ("recurrent, delay=20", "reactive, delay=20")
    assert row.high < -0.1
    assert row.p_holm < 0.05
    assert set(results.runs["note"]) == {""}


def test_a_new_brain_passes_its_checks_and_evolves(tmp_path):
    folder = tmp_path / "my brain"
    assert f"animatry run '{folder.as_posix()}/" in call("new", folder, "--brain").output
    assert call("check", folder / "brain.py").output == "Traces passes.\n"
    log = run(folder, tmp_path, {"runs": 1, "generations": 10}).generations
    for _, fitness in log.groupby("condition")["mean_fitness"]:
        assert fitness.iloc[-1] > fitness.iloc[0]


@pytest.mark.slow
def test_the_experiment_of_a_new_brain_passes_its_checks(tmp_path):
    call("new", tmp_path, "--brain")
    told = call("check", tmp_path / "experiment.toml", "--set", "task.steps=30").output
    passed = [line.partition(" passes.")[0] for line in told.splitlines()]
    assert passed == ["In ctrnn, Ctrnn on Puck", "In traces, Traces on Puck"]


def test_a_project_is_not_both_a_study_and_a_brain(tmp_path):
    assert "only one" in call("new", tmp_path, "--brain", "--study", "maze").output
    assert not list(tmp_path.iterdir())


def test_an_experiment_is_checked_as_each_condition_sets_its_parts(project):
    shared = call("check", project.parent, "--set", "grid.optimiser.population=[8, 12]").output
    assert shared.count("Puck passes") == 2, "two winds, whatever the population"

    task = project.with_name("task.py")
    edit(task, "np.hypot(s.x, s.y)", "np.sqrt(0.7 - self.wind + 0 * s.x)")
    assert animatry.check(task, {"steps": 30})
    told = call("check", project)
    assert told.exit_code == 1
    assert "In calm, Puck passes" in told.output
    assert "in the condition gusty: task.py, line 37, in act: s.distance became NaN" in told.output


def test_an_experiment_takes_no_other_task(project):
    project = project.rename(project.with_name("PUCK.TOML"))
    with pytest.raises(ValueError, match="names its own task"):
        animatry.check(project, task="xor")
    with pytest.raises(ValueError, match="but not an `Experiment`"):
        animatry.check(animatry.Experiment.load(project), {"runs": 1})
