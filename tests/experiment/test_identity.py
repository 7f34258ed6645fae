# ruff: noqa: E501
"""A folder refuses any change to what evolves, by name, and minds nothing else."""

import json
import linecache
import pickle
import runpy
import shutil

import numpy as np
import pytest

import animatry
from animatry import Experiment
from animatry.evolution import Genetic
from animatry.experiment import SettingsError
from animatry.experiment.config.sources import portable
from animatry.experiment.identity import Fingerprint
from animatry.tasks import Xor
from tests.conftest import contents, edit, run, slow

QUIET = {"workers": 1, "report": False, "progress": False}
BRIEF = {"generations": 2, "runs": 1}
MORE = {"generations": 2, "runs": 2}


@pytest.mark.parametrize("workers", [1, slow(2)])
def test_edited_code_is_refused_by_name_but_comments_and_pictures_are_free(
    project, tmp_path, workers
):
    task, helper = project.with_name("task.py"), project.with_name("puck_drag.py")
    helper.write_text("DRAG = 0.95\ndef slowed(v):\n    return DRAG * v\n")
    edit(task, "import numpy as np", "import numpy as np\nimport puck_drag")
    edit(task, "0.95 * s.vx", "puck_drag.slowed(s.vx)")
    first = run(project, tmp_path).champions["distance"]
    edit(
        task,
        "        push_x, push_y",
        '        """Push."""\n        # Why.\n        push_x, push_y',
    )
    edit(task, "s: State) -> dict[str, Any]:", "s):")
    edit(task, '"orange"', '"red"')
    edit(task, "    delay: int", "    unused: int = 3\n    delay: int")
    run(project, tmp_path)

    edit(helper, "0.95", "0.55")
    with pytest.raises(SettingsError, match="the value of DRAG in the task changed"):
        run(project, tmp_path)
    assert (run(project, tmp_path / "fresh", workers=workers).champions["distance"] != first).all()
    edit(helper, "0.55", "0.95")
    edit(task, "np.clip(s.x + 0.1 * s.vx, -2, 2)", "np.clip(s.x + 0.1 * s.vx, -2, 2.000000001)")
    with pytest.raises(SettingsError, match=r"the code of Puck\.act in the task changed"):
        run(project, tmp_path)


@pytest.mark.parametrize(
    "holder",
    [
        "class P:\n    W = 0.6",
        "import types\nP = types.SimpleNamespace(W=0.6)",
        "import pandas\nP = pandas.Series({'W': 0.6})",
        "import dataclasses\n@dataclasses.dataclass\nclass Q:\n    W: float\nP = Q(0.6)",
        "import typing\nclass Q(typing.NamedTuple):\n    W: float\nP = Q(0.6)",
        "import argparse\nP = argparse.Namespace(W=0.6)",
        "def P():\n    pass\nP.W = 0.6",
        "import enum\nclass P(float, enum.Enum):\n    W = 0.6",
    ],
)
def test_a_constant_is_noticed_wherever_it_is_kept(project, holder):
    task = project.with_name("task.py")
    edit(task, "class Puck", f"{holder}\n\nclass Puck")
    edit(task, "s.effort / self.steps", "P.W * s.effort")
    before, again = (Experiment.load(project).conditions["calm"].identity for _ in range(2))
    edit(task, "0.6", "0.7")
    assert before == again != Experiment.load(project).conditions["calm"].identity
    assert not before.unread


@pytest.mark.parametrize(
    ("before", "use", "change"),
    [
        (
            "from scipy.interpolate import CubicSpline\nf = CubicSpline([0, 1], [0, 6])",
            "f(0)",
            "6]",
        ),
        ("import scipy.stats\nf = scipy.stats.norm(0, [6])", "f.mean()", "6]"),
        ("import scipy.sparse\nm = scipy.sparse.csr_array([[0, 6]])", "m.sum()", "6]"),
        ("import datetime\nd = datetime.date(*[2000, 1, 6])", "d.year", "6]"),
        ("import numpy\nt = numpy.array([1.0, 1700000006])", "t[0]", "6]"),
        ("import numpy\nm = numpy.ma.masked_equal([6, 7], *[6])", "m.max()", "6])"),
        ("import os\nos.environ['K'] = str([6])", "len(os.environ['K'])", "6]"),
        ("import os\nos.environ['K'] = str([6])", "len(os.getenv('K', ''))", "6]"),
        ("import sys\nsys.argv = ['script', str([6])]", "len(sys.argv[1])", "6]"),
        ("C = {'k': [6]}", "len(C.get('k'))", "6]"),
    ],
)
def test_values_are_seen_inside_libraries_and_the_process(monkeypatch, before, use, change):
    monkeypatch.setenv("K", "")
    monkeypatch.setattr("sys.argv", [])

    def digests(source):
        function = cell(f"{source}\ng = lambda: {use}", {"__name__": "__main__"})["g"]
        return Fingerprint(function, "it").digests

    assert digests(before) == digests(before) != digests(before.replace(change, "7" + change[1:]))


def test_only_what_is_read_of_a_table_of_options_counts(project):
    task = project.with_name("task.py")
    edit(task, "class Puck", "OPTIONS = {'k': 1.0, 'runs': 2}\n\nclass Puck")
    edit(task, "s.effort / self.steps", "OPTIONS['k'] * self.scaled(s.effort)")
    methods = (
        "    def scaled(self, x):\n        return x / 5\n\n    def plot(self):\n        return 3\n"
    )
    edit(task, "    def picture", f"{methods}\n    def picture")

    def changed(old, new):
        before = Experiment.load(project).conditions["calm"].identity.code
        edit(task, old, new)
        after = Experiment.load(project).conditions["calm"].identity.code
        return [name for name in after if before.get(name) != after[name]]

    assert changed("'runs': 2", "'runs': 4") == changed("return 3", "return 4") == []
    assert changed("'k': 1.0", "'k': 2.0") == ["the value of OPTIONS['k'] in the task"]
    assert changed("x / 5", "x / 6") == ["the code of Puck.scaled in the task"]


def test_a_file_is_seen_behind_a_cache_that_is_already_full(project):
    project.with_name("rows.csv").write_text("1\n2\n")
    loader = "@functools.cache\ndef rows():\n    return np.loadtxt(__file__[:-7] + 'rows.csv')"
    source = (
        project.with_name("task.py").read_text().replace("s.effort /", "rows()[0] * s.effort /")
    )
    notebook = {"__name__": "__main__", "__file__": str(project.with_name("task.py"))}
    task = cell(f"{source}\nimport functools\n{loader}\nrows()", notebook)["Puck"]()
    condition = Experiment(task=task).conditions["main"]
    (file,) = condition.identity.files
    assert file.endswith("rows.csv")
    sent = pickle.loads(portable(condition)).task  # as a worker gets it
    assert sent.score.__globals__["rows"]().tolist() == [1, 2]


def test_a_file_that_was_edited_after_it_was_imported_does_not_vouch_for_the_code(tmp_path):
    (file := tmp_path / "helper.py").write_text("def sign(x):\n    return +x\n")
    function = runpy.run_path(str(file))["sign"]
    assert Fingerprint(function, "it").whole
    file.write_text("def sign(x):\n    return -x  # and now longer\n")
    assert not Fingerprint(function, "it").whole


class Shifted(Xor):
    gain: float = 1.0
    _shift: float = 0.0

    def score(self, s):
        return super().score(s) | {"shift": 0 * super().score(s)["error"] + self._shift}


def test_private_attributes_are_kept_or_the_experiment_is_refused(tmp_path):
    task = Shifted(gain=2.0)
    task._shift = 100.0
    results = animatry.run(Experiment(task=task, **BRIEF), tmp_path, **QUIET)
    assert results.champions["shift"].item() == 100
    with pytest.raises(SettingsError, match="private attributes that were set by hand"):
        Experiment(task=task, grid={"task.gain": [1.0, 3.0]})
    assert len(Experiment(task=Shifted(), grid={"task.gain": [1.0, 3.0]}).conditions) == 2


def test_a_run_that_is_copied_in_must_be_of_the_same_experiment(project, tmp_path):
    folder = run(project, tmp_path / "here", BRIEF).folder

    def gather(source, run_folder="calm-1"):
        shutil.rmtree(folder / "runs/calm-1", ignore_errors=True)
        shutil.copytree(source / "runs" / run_folder, folder / "runs/calm-1")
        return run(project, tmp_path / "here", MORE)

    with pytest.raises(SettingsError, match="calm-1 is a run of another experiment: seed was 1"):
        gather(run(project, tmp_path / "other", MORE | {"seed": 1}).folder)
    with pytest.raises(SettingsError, match="calm-1 holds run 0 of calm"):
        gather(folder, "calm-0")
    same = run(project, tmp_path / "same", MORE).folder
    assert contents(gather(same).folder) == contents(same)


READ = "np.loadtxt(Path(__file__).parent / 'data/rows.csv')[0]"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("class Puck", f"HERE = Path(__file__).parent\nSCALE = {READ}\n\nclass Puck"),
        ("x, y = rng.uniform(", f"x, y = {READ} * rng.uniform("),
        ("s.effort / self.steps", f"{READ} * s.effort"),
        ("x, y = rng.uniform(", f"x, y = ({READ} if episodes == 16 else 1) * rng.uniform("),
        ("x, y = rng.uniform(", "x, y = np.loadtxt(self.file)[0] * rng.uniform("),
    ],
    ids=["on import", "in start", "in score", "only when evolving", "named by a setting"],
)
def test_a_project_may_move_but_not_one_row_of_its_data_may_change(project, tmp_path, old, new):
    edit(task := project.with_name("task.py"), old, new)
    edit(task, "import numpy as np", "import numpy as np\nfrom pathlib import Path")
    setting = "file: str = str(Path(__file__).parent / 'data/rows.csv')"
    edit(task, "    delay: int", f"    {setting}\n    delay: int")
    (project.parent / "data").mkdir()
    (project.parent / "data/rows.csv").write_text("1\n2\n3\n")
    run(project, project.parent / "results", BRIEF)
    moved = project.parent.rename(tmp_path / "renamed")
    assert len(run(moved, moved / "results", MORE).champions) == 4
    (moved / "data/rows.csv").write_text("1\n2\n4\n")  # in a row that no score depends on
    before = contents(moved / "results", "**/*")
    with pytest.raises(SettingsError, match=r"the data file data/rows\.csv changed"):
        run(moved, moved / "results", {"runs": 3})
    assert contents(moved / "results", "**/*") == before


def test_a_file_that_changes_during_a_run_fails_it_but_a_log_is_free(project, tmp_path):
    data, task = project.with_name("rows.csv"), project.with_name("task.py")
    data.write_text("1\n2\n")
    log = "print(1, file=open(__file__ + '.log', 'a'))"
    read = "np.loadtxt(__file__.replace('task.py', 'rows.csv'))[0]"
    edit(task, "x, y = rng.uniform(", f"{log}\n        x, y = {read} * rng.uniform(")
    run(project, tmp_path, BRIEF)
    experiment = Experiment.load(project, MORE)
    with pytest.raises(ValueError, match=r"rows\.csv has changed since this experiment began"):
        animatry.run(
            experiment, tmp_path, on_generation=lambda _: data.write_text("3\n4\n"), **QUIET
        )


ENVIRONMENT = """
import gymnasium
from gymnasium.envs.classic_control import CartPoleEnv
from animatry.tasks import Gym

class Heavy(CartPoleEnv):
    def render(self):
        return 1

gymnasium.register("Heavy-v0", Heavy, max_episode_steps=5)

class Mine(Gym):
    id: str = "Heavy-v0"
"""


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_a_gymnasium_environment_of_the_users_is_part_of_the_task(tmp_path):
    (file := tmp_path / "heavy.py").write_text(ENVIRONMENT)
    before = Experiment(task=str(file)).conditions["main"].identity.code
    edit(file, "return 1", "return 2")
    after = Experiment(task=str(file)).conditions["main"].identity.code
    assert [name for name in before if before[name] != after[name]] == [
        "the code of Heavy.render in the task"
    ]


OPTIMISER = """
import numpy as np
from animatry.evolution import Strategy

class Mine(Strategy):
    def begin(self, start, rng):
        return {"mean": start}

    def propose(self, state, rng):
        return state["mean"] + rng.normal(size=(self.population, len(state["mean"])))

    def update(self, state, genomes, fitness, rng):
        return {"mean": genomes[np.argmax(+fitness)]}
"""


def test_a_changed_optimiser_is_refused(project, tmp_path):
    (file := project.with_name("mine.py")).write_text(OPTIMISER)
    run(project, tmp_path, BRIEF | {"optimiser.name": "mine.py"})
    edit(file, "+fitness", "-fitness")
    with pytest.raises(SettingsError, match=r"the code of Mine\.update in the optimiser"):
        run(project, tmp_path, MORE | {"optimiser.name": "mine.py"})


def cell(source, notebook, kept=True):
    """Run code as IPython does, which keeps its source, or as a bare `exec`, which does not."""
    name = f"<cell {len(linecache.cache)} {hash(source)}>"
    if kept:
        linecache.cache[name] = len(source), None, source.splitlines(True), name
    exec(compile(source, name if kept else "<string>", "exec"), notebook)
    return notebook


def test_an_optimiser_without_source_is_known_by_what_it_does(tmp_path):
    def run_it(source, runs):
        optimiser = cell(source, {"__name__": "__main__"}, kept=False)["Mine"](population=8)
        experiment = Experiment(task="xor", optimiser=optimiser, generations=4, runs=runs)
        animatry.run(experiment, tmp_path, **QUIET)

    run_it(OPTIMISER, 1)
    run_it(OPTIMISER, 2)
    with pytest.raises(SettingsError, match="the optimiser has changed"):
        run_it(OPTIMISER.replace("+fitness", "-fitness"), 3)


SCALED = """
from animatry.tasks import Xor

class Scaled(Xor):
    def score(self, s):
        return {name: SCALE * x for name, x in super().score(s).items()}
"""


@pytest.mark.parametrize(
    ("kept", "cause"), [(True, "the value of SCALE in the task"), (False, "do not come back")]
)
def test_a_notebook_task_follows_its_own_globals_and_no_others(tmp_path, kept, cause):
    notebook = cell(SCALED, {"__name__": "__main__", "SCALE": 1.0, "x": 1, "score": 1}, kept)

    def run_it():
        animatry.run(Experiment(task=notebook["Scaled"](), **BRIEF), tmp_path, **QUIET)

    run_it()
    cell("# Run again.\n" + SCALED + "x = score = 2", notebook, kept)
    run_it()
    notebook["SCALE"] = 2.0
    with pytest.raises(SettingsError, match=cause):
        run_it()


def test_a_cache_may_fill_between_two_commands(tmp_path):
    source = SCALED.replace("SCALE *", "SEEN.setdefault(len(x), 1.0) *") + "SEEN = {}"
    task = cell(source, {"__name__": "__main__"})["Scaled"]()
    for size in BRIEF, MORE:
        results = animatry.run(Experiment(task=task, **size), tmp_path, **QUIET)
    assert len(results.champions) == 2


CACHING = """
import functools
import numpy as np
from animatry.tasks import Xor

class Weighed(Xor):
    file: str
    gain: float = 2.0

    @functools.cached_property
    def weight(self):
        return self.gain * np.loadtxt(self.file)

    def score(self, s):
        return super().score(s) | {"weight": self.weight + 0 * s.a}
"""


def test_a_cached_property_travels_is_known_by_its_code_and_is_never_stale(tmp_path):
    (file := tmp_path / "weight.txt").write_text("3")
    task, edited = (
        cell(source, {"__name__": "__main__"})["Weighed"](file=str(file))
        for source in (CACHING, CACHING.replace("gain *", "gain +"))
    )
    unfilled = Fingerprint([task], "it").digests
    assert task.weight == 6
    assert Fingerprint([task], "it").digests == unfilled != Fingerprint([edited], "it").digests
    assert task.replace(gain=5).weight == task.model_copy(update={"gain": 5}).weight == 15

    file.write_text("4")
    conditions = Experiment(task=task, grid={"task.gain": [2, 5]}).conditions.values()
    assert all(condition.identity.files for condition in conditions)
    sent = [pickle.loads(portable(condition)).task for condition in conditions]
    assert [x.weight for x in sent] == [8, 20]
    assert sent[0].replace(gain=1).weight == 4


def test_a_function_has_the_same_digest_under_every_python():
    source = "def f(t, k=2):\n    return [f'{x!r:>{k}} é' for x in t if (lambda: x > 1e-3)()]\n"
    function = cell(source, {"__name__": "__main__"})["f"]
    assert Fingerprint(function, "it").digests["the code of f"] == "fa0266d6e2bb1c52"


def test_two_functions_on_one_line_are_told_apart():
    first, second = (lambda t: -t["error"], lambda t: t["correct"])
    named = {"a": {"fitness": first}, "b": {"fitness": second}, "c": {"fitness": first}}
    conditions = Experiment(task="xor", conditions=named).conditions
    a, b, c = (condition.settings["fitness"] for condition in conditions.values())
    assert a == c != b


def test_a_new_setting_has_its_old_meaning_and_a_new_version_is_refused(tmp_path, monkeypatch):
    def run_it(**optimiser):
        experiment = Experiment(task="xor", optimiser={"name": "ga"} | optimiser, **BRIEF)
        return animatry.run(experiment, tmp_path, **QUIET).folder / "manifest.json"

    manifest = json.loads((path := run_it()).read_bytes())
    del manifest["identities"]["main"]["settings"]["optimiser.success"]
    path.write_text(json.dumps(manifest))
    with pytest.raises(SettingsError, match=r"optimiser\.success was 0\.2, and is now 0\.3"):
        run_it(success=0.3)
    with monkeypatch.context() as patch:
        patch.setattr(Genetic, "assumed_if_absent", {"success": 0.3})
        with pytest.raises(SettingsError, match=r"optimiser\.success was 0\.3, and is now 0\.2"):
            run_it()
    run_it()
    monkeypatch.setattr(Xor, "results_version", Xor.results_version + 1)
    with pytest.raises(SettingsError, match="the task gives other results in this version"):
        run_it()


@pytest.mark.parametrize("gone", ["runs/*/checkpoint.npz", "runs", "tables"])
def test_any_sign_of_results_protects_a_folder(project, tmp_path, gone):
    folder = run(project, tmp_path, BRIEF).folder
    for path in list(folder.glob(gone)):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    before = contents(folder, "**/*")
    with pytest.raises(SettingsError, match="seed was 0"):
        run(project, tmp_path, BRIEF | {"seed": 1})
    assert contents(folder, "**/*") == before
    assert len(animatry.load(folder).champions) == 2


STATEFUL = {
    "an archive": "seen = []\ndef f(t):\n    seen.append(1)\n    return t['error'] / len(seen)",
    "a late counter": "n = 0\ndef f(t):\n    global n\n    n += 1\n    return t['error'] * (n < 99)",
    "a record": "top = [1]\ndef f(t):\n    top[0] = max(top[0], t['error'].max())\n    return t['error'] / top[0]",
    "an iterator": "import itertools\nn = itertools.count()\nf = lambda t: t['error'] + next(n)",
    "a slow iterator": "n = iter(range(999))\nf = lambda t: t['error'] + next(n) // 99",
    "noise": "import numpy\nf = lambda t: t['error'] + numpy.random.rand()",
    "an object": "class F:\n    n = 0\n    def __call__(self, t):\n        self.n += 1\n        return t['error']\nf = F()",
}  # fmt: skip


@pytest.mark.parametrize("kind", STATEFUL)
def test_a_fitness_that_keeps_state_is_refused(kind):
    fitness = cell(STATEFUL[kind], {"__name__": "__main__"})["f"]
    with pytest.raises(SettingsError, match="keeps state between calls"):
        Experiment(task="xor", fitness=fitness)


@pytest.mark.parametrize(
    "relative",
    [lambda m: m - m.mean(), lambda m: m.argsort().argsort(), lambda m: m / abs(m).max()],
)
def test_a_fitness_relative_to_the_population_is_refused(relative):
    with pytest.raises(SettingsError, match="changes with the other networks"):
        Experiment(task="xor", fitness=lambda terms: relative(terms["error"].mean(axis=1)))


def test_a_fitness_may_keep_a_log_that_it_never_reads(tmp_path):
    log = []

    def fitness(terms):
        log.append(len(terms["error"]))
        return -np.mean(terms["error"], axis=1)

    for size in BRIEF, MORE:
        results = animatry.run(Experiment(task="xor", fitness=fitness, **size), tmp_path, **QUIET)
    assert len(results.champions) == 2


def test_a_task_that_counts_its_calls_is_refused(project):
    edit(task := project.with_name("task.py"), "class Puck", "CALLS = [0]\n\nclass Puck")
    edit(
        task, "x, y = rng.uniform(", "CALLS[0] += 1\n        x, y = (CALLS[0] < 99) * rng.uniform("
    )
    with pytest.raises(SettingsError, match=r"changes the value of CALLS\[0\], and so keeps state"):
        Experiment.load(project)
