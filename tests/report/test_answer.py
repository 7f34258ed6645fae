"""The sentences and the figure with which a report opens, and the words that it explains."""

import numpy as np
import pandas as pd
import pytest

import animatry
from animatry.engine.checks import rehearse
from animatry.experiment.store.results import Results
from animatry.measures import MEASURES
from animatry.measures.statistics import Interval
from animatry.report.answer import answer
from animatry.report.exhibits import Cells
from animatry.report.findings import Claim
from animatry.report.outcomes import differences, summary
from animatry.report.overview import champions
from animatry.report.player import player_data
from animatry.report.readings import claims_of_differences
from animatry.report.terms import Glossary, _written, terms_of
from animatry.tasks import TASKS

SPREAD = np.array([-2, -1, 0, 1, 2]) / 10  # five runs, with a standard error of 0.0707


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    measures = {"loops": {}, "loops_again": {"name": "modularity"}}
    experiment = animatry.Experiment(
        task="xor", runs=1, generations=3, optimiser={"population": 6}, measures=measures
    )
    out = tmp_path_factory.mktemp("answer")
    return animatry.run(experiment, out, workers=1, report=False, progress=False).folder


def having(folder, **errors):
    """Results whose conditions' champions have these errors."""
    results = Results.load(dict.fromkeys(errors, folder))
    rows = [(f"{c}: main", run, x) for c, own in errors.items() for run, x in enumerate(own)]
    vars(results)["champions"] = pd.DataFrame(rows, columns=["condition", "run", "error"])
    results.manifest.header = results.manifest.header.model_copy(update={"outcomes": ["error"]})
    return results


def said(results):
    (table,) = differences(results)
    found = answer(results, [], table.rows)
    return " ".join([found.headline, *found.sentences]).replace(": main", ""), found.plate


@pytest.mark.parametrize(("shift", "side"), [(1, "higher"), (-1, "lower")])
def test_a_clear_difference_has_its_side_size_and_interval(folder, shift, side):
    text, plate = said(having(folder, a=5 + SPREAD, b=5 + shift + SPREAD))
    # 1 ± 2.306 × 0.1, and 2 of the 252 ways to split ten runs.
    size = "by 1 (95% interval 0.769 to 1.23; p = 0.0079)."
    assert text == f"The error is {side} in “b” than in “a”, {size}"
    (ax,) = plate.draw().axes
    assert ax.lines[-1].get_xdata() == pytest.approx([shift])


def test_an_unclear_difference_is_not_called_none(folder):
    text, _ = said(having(folder, a=5 + SPREAD, b=5.1 + SPREAD))
    assert text.startswith("There is no clear difference in error between “b” and “a”")
    assert "0.1 (95% interval -0.131 to 0.331;" in text
    assert "how large it may still be" in text


def test_a_difference_that_passes_only_alone_is_not_clear(folder):
    results = having(folder, a=5 + SPREAD, b=5.3 + SPREAD, c=5.15 + SPREAD)
    rows = differences(results)[0].rows
    assert rows["p"].min() < 0.05 < rows["p_holm"].min()
    text, plate = said(results)
    assert text.startswith("Of 3 comparisons in error, none shows a clear difference.")
    assert {line.get_markerfacecolor() for line in plate.draw().axes[0].lines[3::3]} == {"white"}


def test_many_conditions_say_what_so_few_runs_cannot_show(folder):
    text, plate = said(having(folder, **{f"c{i}": 5 + i + SPREAD for i in range(20)}))
    assert "range from 5 in “c0” to 24 in “c19”" in text
    # 19 × 2 / 252 is above 0.05, and 19 × 2 / 924 is below it.
    assert "too few for any of 19 comparisons to be clear" in text
    assert "at least 6 runs" in text
    assert "Only some are named" in plate.caption
    dots = plate.draw().axes[0].lines[3::3]
    assert [dot.get_xdata()[0] for dot in dots] == pytest.approx(range(1, 20))
    assert len(plate.numbers()) == 19


def test_what_cannot_be_tested_says_why(folder):
    text, _ = said(having(folder, a=[5.0], b=[7.0]))
    assert "cannot tell a difference in error from chance. There is only one run" in text
    text, _ = said(having(folder, a=5 + SPREAD, b=7 + SPREAD, c=[]))
    assert "higher in “b”" in text
    assert "2 of the 3 comparisons cannot be tested. For “c”, that is because there is no" in text


def test_runs_without_a_value_are_said_to_be_left_out(folder):
    text, _ = said(having(folder, a=5 + SPREAD, b=[7, 7.1, 7.2, np.nan, np.nan]))
    assert text.endswith("Runs whose champion has no value of error are left out: 2 in “b”.")


def test_the_runs_needed_are_enough_for_a_clear_difference(folder):
    (table,) = differences(having(folder, a=[1, 1.1], b=[9, 9.1]))
    assert table.rows["runs_needed"][0] == 4  # 2 of 70 splits, where three runs give 2 of 20


def test_a_narrow_interval_has_the_figures_that_tell_its_ends_apart(folder):
    results = having(folder, a=SPREAD, b=500 + SPREAD)
    assert summary(results).shown["error"][1] == "500 [499.8, 500.2]"
    assert "by 500 (95% interval 499.8 to 500.2;" in said(results)[0]


def test_the_champions_figure_has_its_means_and_its_runs_as_numbers(folder):
    numbers = champions(having(folder, a=5 + SPREAD, b=7 + SPREAD)).numbers().set_index("part")
    drawn = numbers.loc["mean", ["mean", "low", "high"]]
    np.testing.assert_allclose(drawn, [[5, 4.8037, 5.1963], [7, 6.8037, 7.1963]], atol=1e-4)
    np.testing.assert_allclose(numbers.loc["run", "value"], [*5 + SPREAD, *7 + SPREAD])


def test_readings_claim_no_side_where_the_conditions_are_equal(folder):
    results = having(folder, a=0.5 + SPREAD, b=0.5 + SPREAD, c=0.3 + SPREAD)
    results.manifest.units["error"] = "share of attempts"
    (claim,) = claims_of_differences(results, results)
    assert claim.claim == "error is lower in c: main than in a: main"
    assert claim.interval.estimate == pytest.approx(-20)


def test_the_player_gives_a_share_as_a_percentage(folder):
    results = animatry.load(folder)
    results.manifest.units["error"] = "share of attempts"
    share = results.replays()[-1].films[0].scores["error"]
    (reel,) = (reel for reel in player_data(results)["reels"] if reel["champion"])
    assert f"error (% of attempts) {100 * share:.3g}" in reel["films"][0]["scores"]


def test_conditions_that_share_no_outcome_are_not_compared(folder):
    results = having(folder, a=5 + SPREAD, b=[np.nan] * 5)
    other = results.manifest.conditions["b: main"].model_copy(update={"scores": ["reward"]})
    results.manifest.conditions["b: main"] = other
    text, plate = said(results)
    assert text.startswith("The conditions do not share a main outcome")
    assert plate is None


def test_a_share_is_a_percentage_on_the_page_and_a_share_in_the_files(folder):
    results = having(folder, a=0.3 + SPREAD / 2, b=0.7 + SPREAD / 2)
    results.manifest.units["error"] = "share of attempts"
    assert "error (% of attempts) is higher in “b” than in “a”, by 40 (" in said(results)[0]
    means, (compared,) = summary(results), differences(results)
    assert means.shown["error (% of attempts)"][0].startswith("30 [")
    assert Cells.of(compared.shown).rows[0][2] == "40 [28.5, 51.5]"
    assert (means.rows["mean"][0], compared.rows["difference"][0]) == pytest.approx((0.3, 0.4))


def test_one_run_of_one_condition_tells_what_evolution_gained(folder):
    results = animatry.load(folder)
    found, best = answer(results, [], None), results.generations["best_fitness"]
    assert found.headline == f"The champion's fitness is {results.champions['fitness'][0]:.3g}."
    assert f"from {best[0]:.3g} in the first generation to {best[2]:.3g}" in found.sentences[1]
    assert "chance" in found.sentences[2]
    assert "trained, chosen and scored on the same" in summary(results).caption


def test_a_studys_answer_is_its_verdicts(folder):
    bounds = {"up": (1, 3), "down": (-3, -1), "open": (-1, 3), "open too": (np.nan, np.nan)}
    claims = [Claim(x, x, "", "", Interval(np.mean(b), *b), above=0) for x, b in bounds.items()]
    found = answer(animatry.load(folder), claims, None)
    tally = "1 is reproduced, 1 is not reproduced and 2 are inconclusive."
    assert found.headline == f"Of the paper's 4 claims, {tally}"
    assert found.sentences == [
        "These runs reproduce “up”.",
        "They do not reproduce “down”.",
        "They can neither confirm nor refute “open” and “open too”.",
    ]
    dots = [line for line in found.plate.draw().axes[0].lines if line.get_marker() != "None"]
    assert [x.get_xdata()[0] for x in dots[:3]] == pytest.approx([2 / 3, -2 / 3, 1 / 3])


def test_a_term_is_spelled_out_once_and_only_where_it_is_used(folder):
    glossary = Glossary(terms_of(animatry.load(folder)))
    first = glossary.used_in(
        ["best_error", "loops_again", "incorrect", "loops=3"], "It is correct."
    )
    assert (list(first.new), first.again) == (["error", "loops_again"], {})
    assert "groups" in first.new["loops_again"]
    second = glossary.used_in(["error (m)", "mean_fitness"])
    assert (list(second.new), list(second.again)) == (["mean_fitness"], ["error"])


def test_every_built_in_score_and_measure_has_a_meaning():
    assert _written()["tasks"].keys() == TASKS.keys()
    assert _written()["measures"].keys() == MEASURES.keys()
    for name in TASKS.keys() - {"gym"}:
        assert rehearse(TASKS[name]()).keys() <= _written()["tasks"][name].keys()
    for name in MEASURES.keys() - {"phi", "integration", "information"}:
        assert set(MEASURES[name].suffixes) <= _written()["measures"][name].keys()
