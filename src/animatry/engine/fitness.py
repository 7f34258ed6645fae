"""Fitness: a formula or a Python function of a task's scores, its factors and any measures."""

import ast
import copy
import difflib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from functools import cache, reduce
from types import CodeType
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from animatry.brains.controllers import Pack
from animatry.engine.task import Scores, Task
from animatry.lanes.state import TaskError

Definition = str | Callable[[Mapping[str, Any]], ArrayLike]
Floats = NDArray[np.float64]
FITNESS = "fitness"

_FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "tanh", "floor")},
    "min": lambda *terms: reduce(np.minimum, terms),
    "max": lambda *terms: reduce(np.maximum, terms),
}
_GLOBALS: dict[str, Any] = {"__builtins__": {}} | _FUNCTIONS
_SYNTAX = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Name, ast.Load, ast.Constant, ast.Call)
_OPERATORS = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow, ast.USub, ast.UAdd)
_MOST_OBJECTIVES = 16
_UNCOUNTED: dict[str, Any] = {"hidden": None, "connections": None}
_DIGIT_FIRST = "_n"  # makes a name such as 5_hit one that Python can parse


class Terms(Mapping[str, Any]):
    """What a fitness may read. It notes which terms were.

    Without `controllers`, as when a fitness is only being tried, their sizes are taken to be 1.
    """

    def __init__(self, task: Task, controllers: Pack | None, scores: Scores) -> None:
        self.controllers, self.episodes = next(iter(scores.values())).shape
        self.known: dict[str, Any] = _UNCOUNTED | scores | factors_of(task, scores)
        self._pack = controllers
        self.read: dict[str, Any] = {}

    def __getitem__(self, name: str) -> Any:
        if name not in self.known:
            close = difflib.get_close_matches(name, self, 1)
            advice = f"did you mean {close[0]}?" if close else f"there are {', '.join(self)}"
            raise ValueError(f"no score, factor or measure is called {name!r}; {advice}")
        if self.known[name] is None:  # counting takes time, and few fitnesses ask
            ones = np.ones(self.controllers, int)
            self.known[name] = ones if self._pack is None else getattr(self._pack, name)
        return self.read.setdefault(name, self.known[name])

    def __contains__(self, name: object) -> bool:
        return name in self.known

    def __iter__(self) -> Iterator[str]:
        return iter(self.known)

    def __len__(self) -> int:
        return len(self.known)


def factors_of(task: Task, scores: Scores) -> dict[str, Floats]:
    factors = {name: np.asarray(x, float) for name, x in task.factors(scores).items()}
    shape = next(iter(scores.values())).shape
    for name, values in factors.items():
        if values.shape not in ((), shape[:1], shape):
            raise TaskError(
                f"the factor {name!r} has shape {values.shape}, but it needs one value for each "
                f"controller {shape[:1]}",
                task.factors,
            )
    return factors


def fitness_of(definition: Definition, terms: Terms, what: str = FITNESS) -> Floats:
    """Each controller's fitness, or `what` else is defined so. In a formula, a score means its mean
    over the episodes."""
    with np.errstate(all="ignore"):
        if isinstance(definition, str):
            code, names = _parse(definition)
            means = {key: _by_controller(terms[name]) for key, name in names.items()}
            result = eval(code, _GLOBALS, means)
        else:
            result = definition(terms)
        shape = np.shape(result)
        by_episode = shape == (terms.controllers, terms.episodes) and _follows(definition, terms)
        if shape == (terms.controllers,) or by_episode:
            return _by_controller(result)
    subject, advice = "each function", "List a function for each column"
    if what == FITNESS:
        subject, advice = (
            "the fitness",
            "Weigh several into one number, or list them as `objectives`",
        )
    raise ValueError(
        f"{subject} must give one value for each of {terms.controllers} controllers, or for each "
        f"of them in each episode, not shape {shape}. {advice}"
    )


def columns_of(
    what: str, definitions: Sequence[Definition], terms: Terms, more: Mapping[str, Floats]
) -> Floats | None:
    """Objectives or behaviours, as (controllers, definitions). They may read `more` terms."""
    if not definitions:
        return None
    columns, own = np.empty((terms.controllers, len(definitions))), copy.copy(terms)
    own.known, own.read = {**terms.known, **more}, {}
    for i, definition in enumerate(definitions):
        columns[:, i] = fitness_of(definition, own, what)
    return columns


def labels_of(what: str, definitions: Sequence[Definition]) -> list[str]:
    """Each formula's text or function's name; failing that, such as `behaviour_2`."""
    own = [d.strip() if isinstance(d, str) else getattr(d, "__name__", "<") for d in definitions]
    return [
        name if own.count(name) == 1 and not name.startswith("<") else f"{what}_{i + 1}"
        for i, name in enumerate(own)
    ]


def _follows(function: Any, terms: Terms) -> bool:
    """Whether the function's columns are the episodes, and are not as many by chance."""
    if terms.episodes > _MOST_OBJECTIVES:
        return True
    more = copy.copy(terms)
    more.read = {}
    more.known = {
        n: np.hstack([x, x[:, :1]]) if np.ndim(x) == 2 else x for n, x in terms.known.items()
    }
    try:
        return bool(np.shape(function(more))[1:] == (terms.episodes + 1,))
    except (ValueError, IndexError):  # it weighs each of a task's cases, and so counts on them
        return True


def require_finite(fitness: Floats, terms: Terms) -> None:
    if np.isfinite(fitness).all():
        return
    genome = int(np.argmin(np.isfinite(fitness)))
    message = f"genome {genome} has fitness {fitness[genome]}"
    for name, values in terms.read.items():
        own = values[genome] if values.ndim else values  # a factor may be one number for all
        if (faulty := np.flatnonzero(~np.isfinite(own))).size:
            where = f" in episode {faulty[0]}" if values.ndim == 2 else ""
            raise ValueError(f"{message}: its {name} is {own.flat[faulty[0]]}{where}")
    raise ValueError(f"{message}, from finite terms: look for a division by 0, a root or a log")


def zero_terms(fitness: Floats, terms: Terms) -> list[str]:
    """If every fitness is 0, so that selection is blind: the terms that are 0 for everyone."""
    if fitness[0] or fitness.any():
        return []
    return [name for name, x in terms.read.items() if not x.any()]


def _by_controller(values: Any) -> Floats:
    array = np.asarray(values, float)
    return np.asarray(array.sum(axis=1) / array.shape[1]) if array.ndim == 2 else array


@cache
def _parse(formula: str) -> tuple[CodeType, dict[str, str]]:
    """Arithmetic only, so that a formula can run nothing else. Also gives the terms it names."""
    advice = f"write + - * / ** and brackets over names, numbers and {', '.join(_FUNCTIONS)}"
    try:
        text = re.sub(r"\b(?=\d+_[^\W\d])", _DIGIT_FIRST, formula.strip())
        tree = ast.parse(text, mode="eval")
    except SyntaxError:
        raise ValueError(f"cannot read the formula {formula!r}: {advice}") from None
    calls = [node.func for node in ast.walk(tree) if isinstance(node, ast.Call)]
    names = {}
    for node in ast.walk(tree):
        allowed = isinstance(node, _SYNTAX + _OPERATORS)
        if node in calls:
            allowed = isinstance(node, ast.Name) and node.id in _FUNCTIONS
        elif isinstance(node, ast.Name):
            names[node.id] = re.sub(rf"^{_DIGIT_FIRST}(?=\d)", "", node.id)
        elif isinstance(node, ast.Constant) and (allowed := isinstance(node.value, int | float)):
            node.value = float(node.value)
        if not allowed:
            raise ValueError(f"{formula!r} is not plain arithmetic: {advice}")
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and (fault := _miscount(ast.unparse(node.func), node.args)):
            raise ValueError(f"in {formula!r}, {fault}")
    if not names:
        raise ValueError(
            f"{formula!r} names no score, factor or measure, so everyone would be equally fit"
        )
    return compile(tree, "<frozen formula>", "eval"), names


def _miscount(function: str, arguments: Sized) -> str:
    """What is wrong with giving a function this many arguments, if anything."""
    if function in ("min", "max"):
        fault = (
            f"{function} needs two or more arguments, and a score is already its mean over the "
            f"episodes. For the worst or best episode, return scores[name].{function}(axis=1) from "
            "the task's `factors`, or from a fitness written in Python"
        )
        return fault if len(arguments) < 2 else ""
    advice = ". For another base, write log(x) / log(2)" if function == "log" else ""
    fault = f"{function} takes one argument, not {len(arguments)}{advice}"
    return fault if len(arguments) != 1 else ""
