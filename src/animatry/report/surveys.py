"""A survey's folder: its tables, its figure and one self-contained page."""

from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

from animatry.experiment.store.manifest import MANIFEST
from animatry.formatting import spreadsheet_cell
from animatry.phi.surveys.result import Survey
from animatry.report.findings import Plate, Table
from animatry.report.page import PAGE, render, write_exhibit
from animatry.report.style import RC
from animatry.storage import Location, write_text

_FIGURE = (
    "A tick is one subject's mean over windows. The intervals are not paired, so they may overlap "
    "where a paired test finds a difference."
)
_TESTS = (
    "The difference is the first condition less the second, with its 95% interval, which is not "
    "corrected. A paired test takes as many windows of a subject in each condition. The lost "
    "columns count rows that have no value."
)
_SUMMARY = "Means over subjects. The 95% interval is that of the column before it."


def survey_folder(folder: Location, replace: bool = False) -> Path:
    """The folder, made if need be. An experiment's has a page and tables of the same names."""
    if (Path(folder) / MANIFEST).exists():
        raise ValueError(f"{folder} holds an experiment: give the survey a folder of its own")
    if (Path(folder) / PAGE).exists() and not replace:
        raise ValueError(
            f"{folder} already holds a report: choose another folder (--out), or give "
            "replace=True (--replace)"
        )
    Path(folder).mkdir(parents=True, exist_ok=True)
    return Path(folder)


def write_survey(survey: Survey, folder: Location, *, replace: bool = False) -> Path:
    """Write windows.csv, summary.csv, tests.csv and the figure, and return the page's path.

    Args:
        replace: Whether an earlier survey in that folder may be overwritten.
    """
    folder = survey_folder(folder, replace)
    tests = survey.tests.sort_values(["p_corrected", "p"], kind="stable")
    tests = tests.drop(columns=["measure", "of", "mean_first", "mean_second", "p_least"])
    tests = tests.drop(columns=[name for name in ("left_out", "cause") if not any(tests[name])])
    summary = survey.summary.drop(columns="measure")
    exhibits: list[Plate | Table] = [
        Plate("conditions", "Conditions", _FIGURE, lambda: _figure(survey)),
        Table("tests", "Tests, from the least p", _TESTS, survey.tests, tests),
        Table("summary", "Means", _SUMMARY, _headed(survey.summary), summary),
        Table("windows", "", "", _headed(survey.table)),
    ]
    with mpl.rc_context(RC):
        figure, tested, means, _ = (write_exhibit(folder, exhibit) for exhibit in exhibits)
    shown = [figure, tested, means] if len(tests) else [figure, means]
    write_text(folder / PAGE, render("survey.html", survey=survey, exhibits=shown))
    return folder / PAGE


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    """Users name some of the columns."""
    return table.astype(object).rename(columns=spreadsheet_cell)


def _figure(survey: Survey) -> Figure:
    figure = Figure(layout="constrained")
    ax = survey.plot(figure.subplots())
    figure.set_size_inches(7.5, min(1.5 + 0.07 * len(ax.lines), 16))
    return figure
