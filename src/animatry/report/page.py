"""One self-contained page for an experiment, and the index of a folder of them."""

import json
import math
import re
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from animatry.experiment.store.manifest import MANIFEST, Manifest
from animatry.experiment.store.recipes import read_recipe
from animatry.experiment.store.results import Results
from animatry.report import methods
from animatry.report.answer import answer
from animatry.report.exhibits import Cells, write_exhibits
from animatry.report.findings import Claim, Findings, Plate, Table
from animatry.report.outcomes import differences, outcomes, summary
from animatry.report.overview import champions, portraits, progress
from animatry.report.player import player_data
from animatry.report.search import search_plates
from animatry.report.terms import Glossary, terms_of
from animatry.storage import write_text

PAGE = "report.html"
_OURS = b'<meta name="generator" content="animatry">'
_MOST_SETTINGS = 2000
_BREAKABLE = re.compile(
    r"(\[[^][]{1,24}\]|^\d+$|(?<![\w.])(?=-|\d+[.e])-?\d+(?:\.\d+)?(?:e[-+]\d+)?)"
)
"""An interval, a cell that is a number, or a number with a sign, a point or an exponent."""


def write_page(results: Results, findings: Findings) -> Path:
    """Write the figures, the report's tables, claims.json and report.html, and return its path."""
    compared = differences(results) if len(results.champions) and outcomes(results) else []
    found = answer(results, findings.claims, compared[0].rows if compared else None)
    lead = [found.plate] if found.plate else []
    # One call, since the figures share the page's room.
    sections = lead, _evidence(results, findings, compared), findings.readings
    shown = iter(write_exhibits(results.folder, [each for part in sections for each in part]))
    opening, exhibits, readings = ([next(shown) for _ in part] for part in sections)
    claims = [_claim(claim) for claim in findings.claims]
    runs, recipe = results.runs, read_recipe(results.folder, results.manifest)
    complete = runs["status"] == "complete"
    settings = methods.settings_table(results, recipe.classes if recipe else {})
    page = render(
        PAGE,
        manifest=results.manifest,
        findings=findings,
        glossary=Glossary(terms_of(results) | findings.terms),
        answer=found,
        opening=opening,
        player=player_data(results, found.pair),
        missing=Cells.of(runs[~complete].drop(columns="generations")),
        notes=Counter(
            note for notes in runs["note"][complete] if notes for note in notes.split("; ")
        ),
        claims=claims,
        exhibits=exhibits,
        readings=readings,
        recipe=recipe,
        command=methods.command(results, recipe) if recipe and recipe.arguments else "",
        settings=Cells.of(settings, _MOST_SETTINGS),
    )
    write_text(
        results.folder / "claims.json", json.dumps(claims, indent=1, ensure_ascii=False) + "\n"
    )
    write_text(results.folder / PAGE, page)
    return results.folder / PAGE


def write_index(folder: Path) -> None:
    """Link the reports of the experiments in `folder`, unless it has an index of the user's."""
    headers = {}
    for path in sorted(folder.glob(f"*/{MANIFEST}")):
        with suppress(ValueError):  # a neighbour's fault is told when that one is opened
            if (path.parent / PAGE).exists():
                headers[path.parent.name] = Manifest.read(path.parent).header
    index = folder / "index.html"
    if not index.exists() or _OURS in index.read_bytes():
        write_text(index, render(index.name, headers=headers))


def render(template: str, **values: Any) -> str:
    """One of the templates, in which any text of the user's is escaped."""
    loader = PackageLoader("animatry.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["unbroken"] = _unbroken
    environment.globals["argument"] = methods.argument
    return environment.get_template(template).render(values)


def _unbroken(text: str) -> Markup:
    """Text in which no line breaks inside a number or an interval, as it would at a minus sign."""
    parts = _BREAKABLE.split(text)
    parts[1::2] = [Markup('<span class="number">{}</span>').format(x) for x in parts[1::2]]
    return Markup().join(map(escape, parts))


def _evidence(results: Results, findings: Findings, compared: list[Table]) -> list[Plate | Table]:
    """A study's exhibits, and then those that every experiment gets."""
    exhibits = list(findings.exhibits)
    if results.champions.empty:
        return exhibits
    if outcomes(results):
        exhibits += [champions(results), summary(results), *compared]
    exhibits += [progress(results), *search_plates(results)]
    return exhibits if findings.exhibits else [*exhibits, *portraits(results)]


def _claim(claim: Claim) -> dict[str, Any]:
    """As claims.json holds it."""
    values = claim.interval._asdict() | {"runs": claim.runs, "runs_to_settle": claim.runs_to_settle}
    numbers = {name: x if math.isfinite(x) else None for name, x in values.items()}
    words = {
        name: getattr(claim, name)
        for name in ("id", "claim", "paper", "verdict", "statistic", "needs", "papers_test")
    }
    words |= {"title": claim.title or claim.claim, "to_settle": claim.to_settle}
    return words | {"ours": str(claim.interval)} | numbers
