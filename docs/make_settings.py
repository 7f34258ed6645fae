"""Write docs/settings.md from the models: python docs/make_settings.py"""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import Literal, get_args, get_origin

from animatry import studies
from animatry.experiment.config.faults import bounds
from animatry.experiment.config.parts import FAMILIES
from animatry.experiment.protocol import Header, Protocol
from animatry.settings import Settings


def meanings(model):
    """The docstring under each field.

    Pydantic could collect these, but would do so for users' classes too. From Python 3.13 it then
    looks in the wrong file for one that was made in a console, and fails.
    """
    found = {}
    for base in (base for base in reversed(model.__mro__) if issubclass(base, Settings)):
        for pair in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
            match pair:
                case ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text))):
                    found[name] = " ".join(text.split())
    return found


def section(title, *models):
    lines = [f"## {title}", ""]
    if len(models) == 1:
        lines += [inspect.cleandoc(models[0].__doc__ or models[0].title), ""]
    lines += ["| Setting | Default | Allowed | Meaning |", "|---|---|---|---|"]
    described = {name: text for model in models for name, text in meanings(model).items()}
    for name, field in (item for model in models for item in model.model_fields.items()):
        default = (
            "" if field.is_required() else json.dumps(field.get_default(call_default_factory=True))
        )
        choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
        meaning = described.get(name, "").replace("|", "\\|")
        allowed = ", ".join(choices) or bounds(field)
        lines.append(f"| `{name}` | {default and f'`{default}`'} | {allowed} | {meaning} |")
    return "\n".join(lines) + "\n"


def page():
    parts = [
        "# Settings\n\nGenerated from the models by `docs/make_settings.py`. "
        "[Experiments](experiments.md) says how they combine.\n",
        section("The top level", Header, Protocol),
    ]
    for table, family in FAMILIES.items():
        title = "measures.NAME" if table == "measures" else table
        for name, model in family.built_in.items():
            parts.append(section(f'[{title}] name = "{name}"', model))
    for name in studies.NAMES:
        parts.append(section(f'[study] name = "{name}"', type(studies.study_of({"name": name}))))
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("settings.md").write_text(page(), "utf-8")
