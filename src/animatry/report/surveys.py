"""A survey's folder: its tables, its figure and one self-contained page."""

from pathlib import Path

from matplotlib.figure import Figure

from animatry.experiment.store.manifest import MANIFEST
from animatry.phi.surveys.result import Survey
from animatry.report.exhibits import write_exhibits
from animatry.report.findings import Plate, Table
from animatry.report.page import PAGE, render
from animatry.report.style import panels
from animatry.report.terms import Glossary
from animatry.storage import Location, write_text

_FIGURE = (
    "A tick is one subject's mean over windows, and a dot is the mean of the subjects, with its "
    "95% interval. The intervals are not paired, so they may overlap where a paired test finds a "
    "difference."
)
_TESTS = (
    "Each difference is the first condition minus the second. Its interval is not corrected for "
    "the number of tests. A paired test takes as many windows of a subject in each condition."
)
_SUMMARY = "Each subject's windows are averaged, and these are the means over the subjects."
_SHOWN_IF_ANY = "lost_first", "lost_second", "left_out", "cause"
_IN_WORDS = {"g": "Hedges' g", "p_corrected": "corrected p"}
_TERMS = {
    "95% interval": "a range, worked out from how much the subjects vary, that holds the true "
    "value in 19 studies of 20",
    "Hedges' g": "a difference in units of the standard deviation between subjects, or of that of "
    "their own differences if the test is paired",
    "set": "a group of channels that are taken as one system",
    "length": "the number of transitions in a window",
    "window": "a stretch of a recording, from which one value is computed",
    "lag": "the number of samples between a state and the one that is taken to follow it",
    "phi": "the value of the measure",
    "baseline": "what the measure gives on surrogates, which are recordings that have been altered "
    "so as to lose the effect",
    "excess": "the measure minus its baseline",
    "lost": "the number of windows that have no value",
    "lost_first": "the number of the first condition's windows that have no value",
    "lost_second": "the number of the second condition's windows that have no value",
}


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
    tests = tests.drop(columns=[name for name in _SHOWN_IF_ANY if not any(tests[name])])
    tests, summary = tests.rename(columns=_IN_WORDS), survey.summary.drop(columns="measure")
    exhibits: list[Plate | Table] = [
        Plate("conditions", "The conditions", _FIGURE, lambda: _figure(survey), survey.to_frame),
        Table("tests", "The tests, from the least p", _TESTS, survey.tests, tests),
        Table("summary", "The means", _SUMMARY, survey.summary, summary),
        Table("windows", "", "", survey.table),
    ]
    figure, tested, means, _ = write_exhibits(folder, exhibits)
    shown = [figure, tested, means] if len(tests) else [figure, means]
    page = render("survey.html", survey=survey, exhibits=shown, glossary=Glossary(_TERMS))
    write_text(folder / PAGE, page)
    return folder / PAGE


def _figure(survey: Survey) -> Figure:
    figure, (ax,) = panels(1, 1)
    survey.plot(ax)
    figure.set_size_inches(7.5, min(1.5 + 0.07 * len(ax.lines), 16))
    return figure
