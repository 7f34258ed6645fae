"""One self-contained page for an experiment, and the index of a folder of them."""

import base64
import json
import math
from collections import Counter
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib as mpl
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from animatry.experiment.store.manifest import MANIFEST, Manifest
from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import write_table
from animatry.formatting import brief, spreadsheet_cell
from animatry.report.findings import Claim, Findings, Plate, Table
from animatry.report.outcomes import differences, outcomes, summary
from animatry.report.overview import champions, portraits, progress
from animatry.report.player import player_data
from animatry.report.search import search_plates
from animatry.report.style import RC
from animatry.storage import replacing, write_text

PAGE = "report.html"
_OURS = b'<meta name="generator" content="animatry">'
_MOST_ROWS = 40
_DPI = 150


def write_page(results: Results, findings: Findings) -> Path:
    """Write the figures, the report's tables, claims.json and report.html."""
    exhibits = findings.exhibits
    if len(results.champions):
        if outcomes(results):
            exhibits = [*exhibits, summary(results), *differences(results), champions(results)]
        exhibits = [
            *exhibits,
            progress(results),
            *search_plates(results),
            *([] if findings.exhibits else portraits(results)),
        ]
    claims = [_claim(claim) for claim in findings.claims]
    with mpl.rc_context(RC):
        shown = [write_exhibit(results.folder, exhibit) for exhibit in exhibits]
        readings = [write_exhibit(results.folder, exhibit) for exhibit in findings.readings]
    runs = results.runs
    page = render(
        PAGE,
        manifest=results.manifest,
        findings=findings,
        claims=claims,
        tally=Counter(claim["verdict"] for claim in claims),
        missing=_cells(runs[runs["status"] != "complete"].drop(columns="generations")),
        notes=Counter(runs["note"][(runs["status"] == "complete") & (runs["note"] != "")]),
        exhibits=shown,
        readings=readings,
        player=player_data(results),
        settings=_cells(_settings(results), rows=None),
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
    loader = PackageLoader("animatry.report")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    return environment.get_template(template).render(values)


def _claim(claim: Claim) -> dict[str, Any]:
    values = claim.interval._asdict() | {"runs": claim.runs, "runs_to_settle": claim.runs_to_settle}
    numbers = {name: x if math.isfinite(x) else None for name, x in values.items()}
    words = {
        name: getattr(claim, name)
        for name in ("id", "claim", "paper", "verdict", "statistic", "needs", "papers_test")
    }
    words |= {"title": claim.title or claim.claim, "to_settle": claim.to_settle}
    return words | {"ours": str(claim.interval)} | numbers


def write_exhibit(folder: Path, exhibit: Plate | Table) -> dict[str, Any]:
    shown = {"name": exhibit.name, "title": exhibit.title, "caption": exhibit.caption}
    if isinstance(exhibit, Table):
        write_table(folder, exhibit.name, exhibit.rows.map(spreadsheet_cell))
        return shown | {"table": _cells(exhibit.rows if exhibit.shown is None else exhibit.shown)}
    figure, png, small = exhibit.draw(), BytesIO(), BytesIO()
    (folder / "figures").mkdir(exist_ok=True)
    figure.savefig(png, format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
    figure.set_layout_engine("none")  # laying out is most of the cost, and is now done
    with replacing(folder / "figures" / f"{exhibit.name}.png") as file:
        file.write(png.getvalue())
    with replacing(folder / "figures" / f"{exhibit.name}.pdf") as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    Image.open(png).convert("RGB").save(small, "WEBP", quality=90, method=0)
    width = round(figure.get_figwidth() * 110)
    return shown | {"image": base64.b64encode(small.getvalue()).decode(), "width": width}


def _cells(table: pd.DataFrame, rows: int | None = _MOST_ROWS) -> dict[str, Any]:
    shown = [
        [brief(x) if isinstance(x, float) else str(x) for x in row]
        for row in table.iloc[:rows].itertuples(index=False)
    ]
    return {"columns": list(table.columns), "rows": shown, "more": len(table) - len(shown)}


def _settings(results: Results) -> pd.DataFrame:
    """Each setting once, with the conditions named only where they differ."""
    values: dict[str, dict[str, list[str]]] = {}
    for name in results.conditions:
        for key, value in results.settings(name).items():
            values.setdefault(key, {}).setdefault(json.dumps(value, ensure_ascii=False), []).append(
                name
            )
    rows = [
        (key, value, "all" if len(names) == len(results.conditions) else "; ".join(names[:20]))
        for key, variants in values.items()
        for value, names in variants.items()
    ]
    return pd.DataFrame(rows, columns=["setting", "value", "conditions"])
