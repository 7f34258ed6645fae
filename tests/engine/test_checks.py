import numpy as np
import pytest
from typer.testing import CliRunner

import animatry
from animatry.cli import app
from animatry.tasks import Poles, Reaching, Vehicle, Xor
from tests.conftest import edit, slow


@pytest.mark.parametrize(
    "task",
    [
        Reaching(),
        slow(
            Reaching(
                path="curved", sensor_noise=1, occlusion=30, angles="absolute", jump_is_travel=True
            )
        ),
        slow(Reaching(path="bouncing", target_speed=0.5)),
        Vehicle(),
        slow(Vehicle(type="3B", sun=2.7)),
        slow(Poles(starts="grid", steps=200)),
        Xor(),
    ],
    ids=lambda task: type(task).__name__,
)
def test_the_compiled_form_follows_the_numpy_form_step_by_step(task):
    assert not np.isnan(next(iter(animatry.check(task).values()))).any()


PUSH = "        push_x, push_y = outputs\n"


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        (
            PUSH,
            PUSH + "        if s.x > 1:\n            s.vx = 0\n",
            ["line 33, in act", "np.where", "if s.x > 1:"],
        ),
        ("np.hypot(s.x, s.y)", "np.sinh(s.x)", ["line 37", "np.sinh does not run on lanes"]),
        ("np.hypot(s.x, s.y)", "np.sqrt(s.x)", ["s.distance became NaN in step 0", "line 37"]),
        (
            ", s.vx, s.vy\n",
            ", s.vx\n",
            ["returned 3 values, but the task names 4 inputs", "in sense"],
        ),
        ("s.effort +=", "s.efort =", ["line 38", "did you mean 'effort'"]),
        ("s.normal())\n        s.vy", "np.random.normal())\n        s.vy", ["use s.normal()"]),
        ("push_x**2 + push_y**2", "(s.x > -9) + (s.y > -9)", ["line 38", "1 * a + b"]),
        ("np.hypot(s.x, s.y)", "(push_x + 1e7) - 1e7", ["float32 lanes", "7 digits"]),
        ("rng.uniform", "np.random.uniform", ["only from its `rng`"]),
        ('"vx": 0.0', '"vx": [0, 1]', ["'vx' as a list", "in start"]),
        ('"vx": 0.0', '"vx": np.zeros(2)', ["'vx' the shape (2,)", "in start"]),
        ('"vx": 0.0', '"vx": (0, 1, 2)', ["'vx' as a tuple", "Each(...)"]),
        ("s.effort +=", "s.effort = 1, 2; _ =", ["line 38", "Each(...)"]),
        ("s.effort / self.steps", "s.effort.mean(axis=1)", ["'effort' has shape", "in score"]),
        ("s.effort / self.steps", "np.mean(s.effort)", ["'effort' has shape ()"]),
        ("def score", "def scores", ["needs a method called score"]),
        ("-distance - ", "-distanse - ", ["did you mean distance?"]),
        ("steps: int = 20", "steps: int = 0", ["steps must be from 1"]),
        ("wind: float = 0.5", "wind = 0.5", ["require a type annotation"]),
        ('"orange"', '"ornage"', ["in picture", "ornage"]),
        ("disc(puck,", "disc(s.x,", ["in picture", "a pair"]),
        ("return Picture(marks, x=(-2, 2), y=(-2, 2))", "return marks", ["must return a Picture"]),
        ("import numpy as np", "import nothing_such", ["line 6", "ModuleNotFoundError"]),
        ("class Puck(Task):", "class Puck(Task)", ["task.py, line 12"]),
        ('outputs = ("push x", "push y")', 'outputs = "push"', ["tuple that names its outputs"]),
    ],
)
def test_faults_are_told_briefly_at_the_users_line(project, old, new, told):
    task = project.with_name("task.py")
    edit(task, "steps: int = 200", "steps: int = 20")
    edit(task, old, new)
    result = CliRunner().invoke(app, ["check", str(task)])
    assert result.exit_code == 1
    assert all(words in result.output for words in told), result.output
    assert len(result.output.splitlines()) <= 3


def test_a_helper_that_was_already_imported_is_read_afresh(project, monkeypatch):
    task, helper = project.with_name("task.py"), project.with_name("puck_price.py")
    helper.write_text("PRICE = 1")
    edit(task, "import numpy as np", "import numpy as np\nimport puck_price")
    edit(task, "push_x**2 + push_y**2", "puck_price.PRICE")
    monkeypatch.syspath_prepend(project.parent)
    __import__("puck_price")
    helper.write_text("PRICE = 20")
    assert (animatry.check(task, {"steps": 5})["effort"] == 20).all()
