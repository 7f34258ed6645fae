"""Each rule of the vehicles study, both ways: the paper's numbers pass it, and other data do not.

No test asks that a claim hold of evolved vehicles.
"""

import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, stats
from typer.testing import CliRunner

import animatry
from animatry import Experiment, Script, record, studies
from animatry.brains.network import Population
from animatry.cli import app
from animatry.studies.vehicles import VehiclesStudy, evolution_claims, papers_tests, phi_claims
from animatry.studies.vehicles.evidence import Evidence
from animatry.studies.vehicles.papers_tests import PUBLISHED_F, PUBLISHED_H
from animatry.studies.vehicles.sets import TYPES, first_sets
from animatry.tasks import Vehicle
from tests.tasks.test_vehicles import IDEAL

STUDY = VehiclesStudy()
GENERATIONS = tuple(PUBLISHED_H)
QUIET = {"workers": 1, "progress": False}
YES, NO, UNSETTLED = "reproduced", "not reproduced", "inconclusive"
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def made_up(phi=lambda table: 0.7, sets=5, seed=0, noise=0.3, kinship=0.0):
    """Individuals laid out as in the paper. `kinship` is the SD that relatives share."""
    labels = {"condition": TYPES, "run": range(sets), "generation": GENERATIONS, "rank": range(25)}
    table = pd.MultiIndex.from_product(labels.values(), names=labels).to_frame(index=False)
    rng = np.random.default_rng(seed)
    shared = rng.normal(0, kinship, len(table) // 25).repeat(25)
    return table.assign(phi=phi(table) + shared + rng.normal(0, noise, len(table)))


def verdicts(claims):
    return [claim.verdict for claim in claims]


def with_published_f(sign):
    """Each type has a trend of just the size that gives the paper's F."""
    table = made_up(lambda table: 1.0)
    for kind, f in PUBLISHED_F.items():
        rows = table[table["condition"] == kind]

        def tilted(slope, rows=rows):
            return rows.assign(phi=rows["phi"] + sign * slope * rows["generation"] / 1000)

        def excess(slope, kind=kind, f=f):
            return papers_tests.over_generations(tilted(slope), kind).f - f

        table.loc[rows.index] = tilted(optimize.brentq(excess, 0, 2))
    return table


def with_published_h():
    """Each generation has types just far enough apart to give the paper's H."""
    table = made_up()
    table["phi"] -= table.groupby(["condition", "generation"])["phi"].transform("mean")
    for generation, h in PUBLISHED_H.items():
        rows = table[table["generation"] == generation]

        def spread(gap, rows=rows):
            return rows.assign(phi=rows["phi"] + gap * rows["condition"].map(TYPES.index))

        def excess(gap, generation=generation, h=h):
            return papers_tests.over_types(spread(gap), generation)[0] - h

        table.loc[rows.index] = spread(optimize.brentq(excess, 0, 1))
    return table


@pytest.mark.parametrize("rule", [phi_claims.falls, phi_claims.generation_matters])
def test_the_papers_f_passes_as_a_fall_and_fails_as_a_rise(rule):
    assert set(verdicts(rule(with_published_f(-1)))) == {YES}
    assert set(verdicts(rule(with_published_f(+1)))) == {NO}


@pytest.mark.parametrize(
    "rule",
    [
        phi_claims.falls,
        phi_claims.generation_matters,
        lambda table: list(phi_claims.types_differ(table, STUDY.type_margin))[1:],
    ],
)
def test_relatives_alone_make_no_effect(rule):
    tables = [made_up(seed=seed, kinship=0.2) for seed in range(12)]
    assert np.mean([papers_tests.over_generations(t, "2A").p < 0.05 for t in tables]) > 0.7
    assert np.mean([verdict == YES for t in tables for verdict in verdicts(rule(t))]) < 0.1


def test_enough_flat_runs_exclude_the_published_f():
    assert set(verdicts(phi_claims.generation_matters(made_up(sets=20)))) == {NO}


def test_the_fall_is_the_regression_lines_and_not_that_of_the_ends():
    means = dict(zip(GENERATIONS, (1.0, 0.3, 0.3, 0.9, 0.9), strict=True))
    table = made_up(lambda table: table["generation"].map(means))
    assert set(verdicts(phi_claims.falls(table))) == {NO}
    rows = table[table["condition"] == "3A"]
    line = stats.linregress(rows["generation"], rows["phi"])
    assert phi_claims.slopes(table)["3A"].mean() == pytest.approx(1000 * line.slope)


def test_the_line_may_be_fitted_to_the_order_of_the_generations():
    table = made_up(lambda table: 1 - table["generation"].map(GENERATIONS.index) / 10, noise=0)
    assert phi_claims.slopes(table, "order").tolist() == pytest.approx([-0.4] * 20)


def test_one_rising_type_refutes_the_fall_in_all_four():
    table = made_up(lambda t: 1 + np.where(t["condition"] == "2B", 1, -1) * t["generation"] / 2000)
    assert verdicts(phi_claims.falls(table)) == [NO, YES, NO, YES, YES]


def test_the_papers_h_passes_and_is_the_statistic():
    claims = list(phi_claims.types_differ(with_published_h(), STUDY.type_margin))
    assert verdicts(claims) == [YES] * 5
    estimates = [499 * claim.interval.estimate for claim in claims]
    assert estimates == pytest.approx(list(PUBLISHED_H.values()), rel=0.02)


@pytest.mark.parametrize("kinship", [0, 0.2])
def test_the_interval_of_the_types_share_covers_its_true_value(kinship):
    def share(sets, seed):
        table = made_up(lambda t: t["condition"].map(TYPES.index) / 7, sets, seed, kinship=kinship)
        return next(phi_claims.types_differ(table.query("generation == 0"), 1)).interval

    true = share(300, 99).estimate
    assert sum(low < true < high for _, low, high in (share(5, seed) for seed in range(40))) >= 35


def test_types_that_differ_only_at_first_fail_every_claim():
    table = made_up(lambda t: (t["generation"] == 0) * t["condition"].map(TYPES.index) / 5)
    assert verdicts(phi_claims.types_differ(table, STUDY.type_margin)) == [NO] * 5


@pytest.mark.parametrize(
    ("means", "verdict"),
    [
        ((1.1, 0.8, 0.7, 0.6, 0.5), YES),
        ((3.0, 0.8, 0.8, 0.8, 0.8), YES),  # though their mean is above 1
        ((1.2, 1.2, 1.2, 1.2, 0.1), NO),  # though their mean is below 1
        ((1.0, 1.0, 1.0, 1.0, 1.0), UNSETTLED),
    ],
)
def test_mostly_below_one_counts_the_means(means, verdict):
    table = made_up(lambda t: t["generation"].map(dict(zip(GENERATIONS, means, strict=True))))
    assert phi_claims.mostly_below_one(table).verdict == verdict


@pytest.mark.parametrize(
    ("high", "sets", "verdict"),
    [
        (lambda t: (t["condition"] == "2B") & (t["run"] == 3), 5, YES),
        (lambda t: t["run"] < 0, 5, UNSETTLED),
        (lambda t: t["run"] < 0, 20, NO),
        (lambda t: t["rank"] < 3, 20, NO),
        (lambda t: t["run"] < 10, 20, NO),
    ],
    ids=["the paper's", "none in 20", "none in 80", "scattered", "half"],
)
def test_the_high_cluster_must_exist_and_be_small(high, sets, verdict):
    table = made_up(lambda t: np.where(high(t), 1.4463, 0.5), sets, noise=0.2, kinship=0.1)
    assert phi_claims.high_in_few_runs(table, STUDY.high_phi).verdict == verdict


@pytest.mark.parametrize("value", [0.0, 0.7, np.nan])
def test_a_constant_or_missing_phi_shows_no_change(value):
    table = made_up(lambda table: value, sets=8, noise=0)
    claims = [
        *phi_claims.falls(table),
        *phi_claims.generation_matters(table),
        *phi_claims.types_differ(table, STUDY.type_margin),
        phi_claims.high_in_few_runs(table, STUDY.high_phi),
    ]
    assert YES not in verdicts(claims)
    assert phi_claims.mostly_below_one(table).verdict == (UNSETTLED if np.isnan(value) else YES)


def detours(wheels):
    """Five champions of each type, which drive as `wheels` says for that type."""
    rows = []
    for kind in TYPES:
        task = Vehicle(type=wheels.get(kind, "2A"))
        ahead = Script(lambda task, s, x: [0.5, 0.5])
        s = record(task, IDEAL if kind in wheels else ahead, precision="float64").state
        detour = evolution_claims.detour(s["x"], s["y"], s["heading"]).mean()
        rows += [(kind, detour + error, 0.0) for error in np.linspace(-0.005, 0.005, 5)]
    return pd.DataFrame(rows, columns=["condition", "detour", "mse"])


def test_each_type_is_judged_on_its_own_behaviour():
    own = dict(zip(TYPES, TYPES, strict=True))
    swapped = {"2A": "2B", "2B": "2A", "3A": "3B", "3B": "3A"}
    assert verdicts(evolution_claims.behaviours(detours(own))) == [YES] * 4
    assert verdicts(evolution_claims.behaviours(detours(swapped))) == [NO] * 4
    assert verdicts(evolution_claims.behaviours(detours(own | {"3A": "2A"}))) == [YES, YES, NO, YES]
    assert verdicts(evolution_claims.behaviours(detours({}))) == [UNSETTLED] * 4


def asymptote(g):
    return 0.02 + 0.2 * np.exp(-g / 100)  # 99% of the way there at generation 500


@pytest.mark.parametrize(
    ("curve", "verdict"),
    [
        (asymptote, YES),
        (lambda g: 0.2 / (1 + g), NO),
        (lambda g: 0.2 * np.exp(-g / 100), NO),
        (lambda g: 0.2 - g / 1e5, NO),
        (lambda g: 0.2 + 0 * g, UNSETTLED),
    ],
    ids=["the paper's", "a power law", "halving", "a line", "never learning"],
)
def test_one_curve_that_is_still_falling_fails_to_level_off(curve, verdict):
    runs = pd.MultiIndex.from_product([TYPES, range(5)], names=["condition", "run"])
    paces = np.linspace(0.9, 1.1, 5)[:, None] * np.arange(1001)
    errors = pd.DataFrame(np.concatenate([*[asymptote(paces)] * 3, curve(paces)]), runs)
    errors[500] *= np.random.default_rng(0).uniform(0.99, 1.01, len(errors))
    assert evolution_claims.levels_off(errors, STUDY.level_margin).verdict == verdict


@pytest.mark.parametrize(("late_spread", "verdict"), [(0.5, YES), (1, UNSETTLED), (1.5, NO)])
def test_weights_converge_within_runs_however_far_apart_those_are(late_spread, verdict):
    table = made_up()
    spread = np.where(table["generation"] == 1000, late_spread, 1)
    centre = (table["run"] * table["generation"]).to_numpy()
    genomes = centre + spread * np.random.default_rng(0).normal(size=(32, len(table)))
    weights = pd.DataFrame(genomes.T, pd.MultiIndex.from_frame(table.drop(columns="phi")))
    assert evolution_claims.weights_converge(weights, 100, 1000).verdict == verdict


def test_the_papers_tests_have_its_five_sets():
    table = made_up(sets=8).query("run != 2")
    assert first_sets(table)["run"].unique().tolist() == [0, 1, 3, 4, 5]
    row = papers_tests.table_one({"phi": table}).iloc[0]
    assert row["ours"] == papers_tests.over_types(table.query("run < 6"), 0)[0]
    assert row["with all runs"] == papers_tests.over_types(table, 0)[0]


def test_three_clusters_of_phi_are_named_in_order():
    phi = pd.Series([2.0, 0.1, np.nan, 1.0, 0.0, 2.1, 1.1])
    names = papers_tests.levels(phi, "ward").fillna("").tolist()
    assert names == ["high", "low", "", "medium", "low", "high", "medium"]


def test_repeated_measures_agree_with_statsmodels():
    from statsmodels.stats.anova import AnovaRM

    table = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 5)) + np.arange(5) / 4)
    long = table.stack().rename_axis(["subject", "occasion"]).reset_index(name="phi")
    expected = AnovaRM(long, "phi", "subject", ["occasion"]).fit().anova_table.iloc[0]
    assert papers_tests.repeated_anova(table) == pytest.approx(expected.tolist())


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    out = tmp_path_factory.mktemp("study")
    command = "reproduce vehicles --runs=2 --workers=1 --set=generations=101 --set=keep=5"
    result = CliRunner().invoke(app, [*command.split(), f"--out={out}"])
    assert result.exit_code == 0, result.output
    return animatry.load(out / "vehicles")


def test_the_report_has_the_papers_figures_and_every_open_point_is_a_setting(small):
    assert {path.name[3] for path in small.folder.glob("figures/fig*.pdf")} == set("134567")
    page = (small.folder / "report.html").read_text("utf-8")
    for _, keys in STUDY.open_points:
        assert all(re.search(f"<code>(&#39;)?{key}=", page) for key in keys.split())
    assert "they settle no claim" in page
    assert "vehicles/report.html" in (small.folder.parent / "index.html").read_text("utf-8")


def test_short_runs_settle_nothing_and_a_counted_phi_gives_its_coverage(small):
    claims = {c["id"]: c for c in json.loads((small.folder / "claims.json").read_bytes())}
    assert {(c["verdict"], c["runs"]) for c in claims.values()} == {(UNSETTLED, 2)}
    rows = small.individuals.query("condition == '3A'")
    means = rows.groupby(["generation", "run"])["phi_iit3"].mean()
    expected = stats.ttest_rel(10 * means[100], 10 * means[0]).confidence_interval()
    claim = claims["phi-falls-3A"]
    assert (claim["low"], claim["high"]) == pytest.approx(tuple(expected))
    coverage = rows.query("generation == 0")["phi_coverage"].mean()
    assert f"coverage from {coverage:.3g} to" in claim["papers_test"]


def test_the_figures_show_the_individuals_that_phi_was_taken_from(small):
    evidence = Evidence(small)
    individual = evidence.individuals().iloc[17]
    network, task = evidence.network(individual), evidence.task(individual["condition"])
    phi, coverage = evidence.measures["phi"](task, Population.of([network]), 0)[0]
    assert (phi, coverage) == pytest.approx((individual["phi"], individual["coverage"]))
    assert evidence.weights.loc[tuple(individual.iloc[:4])].tolist() == network.weight.tolist()
    plates = {exhibit.name: exhibit for exhibit in STUDY.examine(small)[1]}
    paths = plates["fig7-individuals"].draw().axes[0].lines
    assert [len(line.get_xdata()) for line in paths] == [200, 1, 1000, 200]
    titles = [ax.get_title() for ax in plates["fig6-tsne"].draw().axes]
    assert titles[:2] == ["generation 0, by type", "generation 100, by type"]


def test_one_run_settles_nothing(tmp_path):
    changes = {"runs": 1, "generations": 3, "keep": 3, "study.least_generations": 1}
    (results,) = animatry.reproduce("vehicles", tmp_path, changes, report=False, **QUIET)
    found = studies.study_of(results.manifest.study).findings(results).claims
    assert len(found) > 10
    assert set(verdicts(found)) == {UNSETTLED}


def test_a_copied_study_that_is_edited_past_its_claims_says_so(tmp_path):
    (file,) = animatry.new(tmp_path, study="vehicles")
    changes = {"runs": 1, "generations": 2, "keep": 2, "controller.recurrent": False}
    results = animatry.run(Experiment.load(file, changes), tmp_path, report=False, **QUIET)
    findings = studies.study_of(results.manifest.study).findings(results)
    assert not findings.claims
    assert "recurrent hidden layer" in findings.remarks[0]


@pytest.mark.slow
def test_the_papers_ga_brings_every_type_below_a_thousandth(tmp_path):
    brief = {"runs": 1, "measures.phi.of": "champions", "measures.phi_off.of": "champions"}
    (results,) = animatry.reproduce("vehicles", tmp_path, brief, report=False, **QUIET)
    assert results.champion().connections == 32
    assert results.champions["mse"].max() < 1e-3
