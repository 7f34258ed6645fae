"""Plots of several folders, and users' text in plots."""

import shutil
from dataclasses import replace
from io import BytesIO

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

import animatry
from animatry.experiment.store.results import Results
from animatry.measures.statistics import compare
from animatry.report import (
    draw_frame,
    draw_network,
    plot_champions,
    plot_generations,
    plot_sweep,
    time_lapse,
)
from animatry.report.style import colours
from tests.conftest import make_project, run

TYPED = r"_$\b^$ \$"  # as mathematics, it cannot be drawn


def ax():
    return Figure().subplots()


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def xor(out, name, **settings):
    settings |= {"name": name, "task": "xor", "runs": 2, "generations": 2}
    experiment = animatry.Experiment(optimiser={"name": "neat", "population": 6}, **settings)
    return animatry.run(experiment, out, workers=1, report=False, progress=False)


def joined(parts):
    """Several results as one, under labels that no file system need allow."""
    return Results.load({label: part.folder for label, part in parts.items()})


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return xor(tmp_path_factory.mktemp("plain"), "plain")


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    return xor(tmp_path_factory.mktemp("swept"), "swept", grid={"optimiser.population": [4, 8]})


def test_two_folders_on_one_axes_have_their_own_colours_and_labels(plain, tmp_path):
    other, namesake = (
        animatry.load(shutil.copytree(plain.folder, tmp_path / place))
        for place in ("_other", "again/_other")
    )
    drawn = plot_generations(plain, "best_fitness", ax())
    assert drawn.get_legend() is None
    assert key(plot_generations(other, "best_fitness", drawn)) == ["plain: main", "_other: main"]
    assert key(plot_generations(namesake, "best_fitness", drawn))[2] == "again/_other: main"
    assert len({line.get_color() for line in drawn.lines}) == 3


def test_two_columns_of_one_folder_share_its_colour(plain):
    drawn = plot_generations(plain, "mean_fitness", plot_generations(plain, "best_fitness", ax()))
    best, mean = drawn.lines
    assert key(drawn) == ["main, best_fitness", "main, mean_fitness"]
    assert best.get_color().lower() == mean.get_color().lower()
    assert best.get_linestyle() != mean.get_linestyle()


@pytest.mark.parametrize("count", [1, 3, 4, 7, 8, 2000])
def test_any_number_of_names_get_different_colours(count):
    first = colours(range(count)).values()
    both = [*first, *colours(range(count), first).values()]
    assert len({colour.lower() for colour in both}) == 2 * count


@pytest.mark.parametrize("count", [2, 14])
def test_folders_loaded_together_are_compared_and_drawn(plain, count):
    results = joined({f"f{i}": plain for i in range(count)})
    assert len(compare(results, "error")) == count * (count - 1) / 2
    curves = plot_generations(results, "best_fitness", ax())
    assert key(curves) == results.conditions
    inks = [line.get_color() for line in curves.lines]
    dots = [d for d in plot_champions(results, "error", ax()).lines if d.get_marker() == "o"]
    assert [each.get_color() for each in dots] == inks
    assert len(set(inks)) == count


def test_a_sweep_has_a_curve_for_each_folder_even_one_without_the_grid(plain, swept):
    drawn = plot_sweep(joined({"a": swept, "b, c": swept, "d": plain}), "error", ax())
    curves, names = drawn.get_legend_handles_labels()
    assert names == ["a", "b, c", "d: main"]
    assert [np.round(curve.get_xdata()).tolist() for curve in curves] == [[4, 8], [4, 8], [6]]


def assert_typed(ax, times):
    ax.figure.draw_without_rendering()
    texts = {text for text in ax.figure.findobj(Text) if TYPED in text.get_text()}
    assert len(texts) >= times
    assert not any(text.get_parse_math() for text in texts)


@pytest.mark.parametrize(
    ("plot", "column"),
    [(plot_generations, "best_error"), (plot_champions, "error"), (plot_sweep, "error")],
)
def test_units_and_folders_are_shown_as_typed(swept, plot, column):
    results = joined({TYPED: swept, "other": swept})
    results.manifest.units["error"] = TYPED
    assert_typed(plot(results, column, ax()), 2)


@pytest.mark.parametrize("axes", [1, 2])
def test_a_grids_values_are_shown_as_typed(plain, axes):
    results = joined({f"{i}": plain for i in range(3**axes)})
    results.manifest.units["error"] = TYPED
    for i, (name, condition) in enumerate(results.manifest.conditions.items()):
        grid = {"a": f"{TYPED}{i % 3}", "b": [i // 3]}
        results.manifest.conditions[name] = condition.model_copy(update={"grid": grid})
    assert_typed(plot_sweep(results, "error", ax()), 4)


def test_the_names_in_a_film_are_shown_as_typed(tmp_path):
    results = run(make_project(tmp_path), tmp_path / "out", {"runs": 1, "generations": 1})
    replay = results.replays()[-1]
    film = replay.films[0]
    marks = [replace(mark, label=TYPED) for mark in film.picture.marks]
    pictured = replace(film, picture=replace(film.picture, marks=marks, unit=TYPED))
    bare = replace(film, picture=None, inputs=(TYPED,) * 4, outputs=(TYPED, "y"))
    for each in pictured, bare:
        assert_typed(time_lapse(each, ax()), 5)
        assert_typed(draw_frame(each, ax=ax()), 5)
    drawn = draw_network(replay.network, ax(), [TYPED, "語" * 90], [TYPED])
    assert drawn.texts[1].get_text() == "語" * 17 + "…" + "語" * 6
    drawn.texts[1].remove()  # the usual font lacks it
    assert_typed(drawn, 2)


def test_many_curves_have_a_key_that_hides_none(plain):
    results = joined({f"f{i}": plain for i in range(44)})
    drawn = plot_generations(results, "best_fitness", Figure(layout="constrained").subplots())
    drawn.figure.draw_without_rendering()
    assert key(drawn) == results.conditions
    assert not drawn.get_legend().get_window_extent().overlaps(drawn.get_window_extent())


@pytest.mark.filterwarnings("error:Glyph")
def test_a_users_plot_has_truetype_fonts_and_the_glyphs_of_its_labels(plain):
    with_cjk = any("CJK" in font.name for font in font_manager.fontManager.ttflist)
    figure = plot_champions(joined({"対照" if with_cjk else "a": plain}), "error").figure
    figure.savefig(pdf := BytesIO(), format="pdf")
    plt.close(figure)
    assert b"/FontFile" in pdf.getvalue()
    assert b"/Type3" not in pdf.getvalue()
