import json
import re
import weakref
from functools import partial
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from animatry import information, phi
from animatry.budget import OverBudget, forecast
from animatry.cli import app
from animatry.phi.surveys.gauges import Exact
from animatry.phi.surveys.windows import Timeline
from animatry.report import write_survey
from animatry.statistics.families import paired_family
from animatry.statistics.significance import permutation_p

QUICK = {"measure": "iit4", "surrogates": 2, "workers": 1, "progress": False}


def ring(samples, coupling, seed, n=3):
    values = np.random.default_rng(seed).normal(size=(samples, n))
    for step in range(1, samples if coupling else 0):
        values[step] += coupling * np.roll(values[step - 1], 1)
    return values


def study(subjects=3, coupling=0.7, lengths=(200, 450)):
    return {
        (f"s{subject}", name): ring(length, own, [subject, length])
        for subject in range(8, 8 + subjects)
        for name, own, length in zip(("awake", "sedated"), (coupling, 0), lengths, strict=True)
    }


def long_table(data, names=("subject", "condition")):
    return pd.concat(
        pd.DataFrame(values, columns=list("ABC")).assign(**dict(zip(names, key, strict=True)))
        for key, values in data.items()
    ).reset_index(drop=True)


def survey(data, **options):
    return phi.survey(data, **QUICK | options)


@pytest.fixture
def files(tmp_path):
    """A study on disk, and the rows of its sheet."""
    rows = []
    for (subject, condition), values in study().items():
        np.save(tmp_path / f"{subject} {condition}.npy", values)
        rows.append([subject, condition, f"{subject} {condition}.npy"])
    return rows


def sheet(folder, rows, header="subject,condition,file"):
    (folder / "study.csv").write_text("\n".join([header, *map(",".join, rows)]))
    return folder / "study.csv"


@pytest.mark.parametrize(("lag", "gaps"), [(1, 0), (1, 0.1), (3, 0), (3, 0.1)])
def test_windows_hold_equal_transitions_and_share_no_sample(lag, gaps):
    rng = np.random.default_rng(0)
    trials = np.split(np.arange(1200.0).reshape(600, 2), [2, 30, 30, 55, 300, 320, 590])
    for trial in trials:
        trial[rng.random(trial.shape) < gaps] = np.nan
    timeline = Timeline(trials)
    windows = [timeline.cut(span, [0, 1]) for span in timeline.spans([0, 1], lag, 40)]
    counts = [
        len(phi.estimate(phi.Recording(window, ("a", "b")), lag=lag).transitions)
        for window in windows
    ]
    whole = len(phi.estimate(phi.Recording(trials, ("a", "b")), lag=lag).transitions)
    assert timeline.transitions([0, 1], lag) == whole
    assert set(counts) == {40 - lag} and len(counts) >= whole // 40
    values = np.concatenate([piece[:, 0] for window in windows for piece in window])
    assert (np.diff(values[~np.isnan(values)]) > 0).all()


def test_an_epoch_that_two_windows_share_stays_in_step():
    timeline = Timeline([np.arange(10.0)[:, None]] * 8)
    _, second, _ = timeline.spans([0], 1, 22)
    for piece in timeline.cut(second, [0]):
        assert all(np.isnan(value) or value == time for time, value in enumerate(piece[:, 0]))


def test_each_row_has_the_value_of_its_window():
    data = study(2)
    found = survey(data, sets={"pair": [2, 0]}, lags=[2, 1], thresholds=["mean", 0.3], window=200)
    assert len(found.table) == 2 * 3 * 2 * 2
    for row in found.table.itertuples():
        window = data[row.subject, row.condition][row.start :][:200, [2, 0]]
        level = {"mean": "mean", "0.3": 0.3}[row.threshold]
        counted = phi.estimate(window, lag=row.lag, threshold=level)
        assert row.phi == phi.time_average(counted, measure="iit4").phi
        assert (row.start, row.transitions) == (200 * row.window, len(counted.transitions))
        assert row.excess == row.phi - row.baseline


def test_more_levels_are_the_same_in_every_window():
    data = study(1)
    data["s8", "sedated"][:200, 0] = data["s8", "sedated"][:200, 0] > 0
    table = survey(data, levels=3, sets=[0, 1]).table
    counted = phi.estimate(data["s8", "awake"][:, :2], levels=3)
    assert table.phi[0] == phi.time_average(counted, measure="iit4").phi
    assert "too few distinct values" in table.cause[1]


def test_a_gaussian_measure_takes_sets_too_large_for_exact_phi():
    data = {key: ring(300, 0.5, seed, 10) for seed, key in enumerate(product("ab", "xy"))}
    with pytest.raises(ValueError, match="phi_star"):
        survey({key: np.tile(values, 3) for key, values in data.items()})
    found = survey(data, measure="si", unit="nats")
    alone = information.integration(data["a", "x"], "si", unit="nats")
    assert (found.table.phi[0], found.table.cut[0]) == (alone.value, alone.cut)
    assert "(nats)" in found.title and (found.table.excess > 0).all()


def test_every_form_and_order_of_a_study_gives_the_same_table(tmp_path, files):
    data = study()
    expected = survey(data).table
    assert list(expected.subject.unique()) == ["s8", "s9", "s10"]
    backwards = dict(reversed(data.items()))
    long_table(data).to_csv(tmp_path / "long.csv", index=False)
    forms = [
        backwards,
        long_table(backwards)[["condition", "C", "A", "subject", "B"]],
        tmp_path / "long.csv",
        sheet(tmp_path, files[::-1]),
        pd.DataFrame(
            [(s, c, tmp_path / f) for s, c, f in files], None, ["subject", "condition", "path"]
        ),
        {s: {c: data[s, c] for c in ("sedated", "awake")} for s, _ in data},
        {key: values.copy for key, values in data.items()},
    ]
    for form in forms:
        pd.testing.assert_frame_equal(survey(form).table[expected.columns], expected)
    fewer = survey({key: data[key] for key in list(data)[2:]}, lags=[1, 2]).table
    assert list(fewer.baseline[fewer.lag == 1]) == list(expected.baseline[3:])
    assert list(survey(data, seed=1).table.baseline) != list(expected.baseline)


def test_columns_of_any_name_and_subjects_that_are_never_pooled():
    table = long_table(study(), ("rat", "drug"))
    assert survey(table, by=["rat", "drug"]).factors == {"rat": "subject", "drug": "condition"}
    found = survey(table.rename(columns={"rat": "subject"}), by="drug")
    assert found.tests.subjects[0] == 3


@pytest.mark.slow
def test_workers_and_a_cluster_change_no_number(monkeypatch):
    from distributed import Client

    monkeypatch.setattr("animatry.phi.surveys.sweep._WORTH_A_PROCESS", 1e-6)
    monkeypatch.setattr("animatry.phi.surveys.cells._JOB_SECONDS", 0)
    data, own = (
        study(2),
        {"surrogate": lambda trials, rng: [rng.permuted(t, axis=0) for t in trials]},
    )
    expected = survey(data, **own).to_json()
    assert survey(data, workers=2, **own).to_json() == expected
    with Client(processes=False, n_workers=1, dashboard_address=None) as client:
        assert survey(data, scheduler=client, **own).to_json() == expected


def test_a_large_study_is_held_a_recording_at_a_time(monkeypatch):
    monkeypatch.setattr("animatry.phi.surveys.dataset._KEPT", 0)
    made = []

    def read():
        assert not any(earlier() is not None for earlier in made)
        made.append(weakref.ref(values := ring(100, 0, 0)))
        return values

    survey(dict.fromkeys(product("abc", "xy"), read))
    assert len(made) == 12


def test_mne_objects_with_times_and_a_bad_channel():
    import mne

    info, data = mne.create_info(["Fz", "Cz", "Pz"], 100.0, "eeg"), {}
    for key, values in study().items():
        data[key] = mne.io.RawArray(values.T, info, verbose=False)
    data["s9", "awake"].info["bads"] = ["Pz"]
    data["s8", "sedated"] = mne.make_fixed_length_epochs(data["s8", "sedated"], 0.5, verbose=False)
    sets = {"front": ["Fz", "Cz"], "back": ["Cz", "Pz"]}
    found = survey(data, by=["subject", "drug"], sets=sets, lags="20 ms", window="1 s")
    assert set(found.table.transitions.dropna()) == {98} and set(found.table.lag) == {2}
    assert list(found.tests.left_out) == ["", "s9"] and list(found.tests["first"]) == ["awake"] * 2
    assert "Pz is marked as bad" in str(found)
    with pytest.raises(ValueError, match="do not both have Pz"):
        survey(data)


def test_a_real_effect_is_found_and_unequal_lengths_are_none():
    [test] = survey(study(8)).tests.itertuples()
    assert (test.first, test.subjects, test.windows, test.p_corrected) == ("awake", 8, 16, 2 / 256)
    assert 0 < test.low < test.difference < test.high
    null = study(8, coupling=0, lengths=(60, 1500))
    whole = [phi.time_average(phi.estimate(values)).phi for values in null.values()]
    assert permutation_p(whole[::2], whole[1::2], paired=True) < 0.01
    assert survey(null, measure="iit3", surrogates=0, max_windows=2).tests.p[0] > 0.05


def test_what_cannot_be_computed_keeps_its_row_and_is_counted(tmp_path):
    data = study(7)
    data["s8", "awake"][:, 1] = 4
    data["s9", "sedated"] = tmp_path / "absent.npy"
    data["s10", "awake"] = data["s10", "awake"][:20]
    data["s11", "sedated"][5, 0] = np.inf
    del data["s12", "sedated"]
    found = survey(data)
    lost = found.table[found.table.phi.isna()]
    causes = ["B is constant", "No such file", "19 transitions, and a window needs 199", "infinite"]
    assert all(words in cause for words, cause in zip(causes, lost.cause, strict=True))
    [test] = found.tests.itertuples()
    assert (test.subjects, test.left_out) == (3, "s8; s9; s10; s12")
    assert (test.lost_first, test.lost_second) == (2, 2)
    assert all(words in str(found) for words in [*causes, "s8, s9, s10, s12", "no p can reach"])
    assert json.loads(found.to_json())["table"][0]["phi"] is None


def test_separate_groups_are_not_paired_and_one_subject_is_not_tested():
    data = {(f"{condition}{subject}", condition): v for (subject, condition), v in study(5).items()}
    [test] = survey(data).tests.itertuples()
    assert (test.paired, test.subjects, test.left_out) == (False, 10, "") and test.p < 0.05
    alone = survey({c: values for (_, c), values in study(1).items()}, by="condition", window=50)
    assert alone.tests.empty and "No conditions are compared" in str(alone)
    assert np.isnan(survey(study(1), window=50).tests.p).all()


def test_one_subject_in_both_groups_is_left_out_and_does_not_pair_them():
    data = {(f"{condition}{subject}", condition): v for (subject, condition), v in study(5).items()}
    [apart] = survey(data).tests.itertuples()
    found = survey(data | {("both", condition): v for (_, condition), v in study(1).items()})
    [test] = found.tests.itertuples()
    assert (test.left_out, test.p, test.difference) == ("both", apart.p, apart.difference)
    assert "1 unpaired test" in found.finding() and "1 paired test" in survey(study()).finding()


def test_a_channels_number_must_mean_one_channel():
    table = pd.DataFrame(ring(200, 0.7, 0), columns=["Pz", "Fz", "Cz"])
    data = {("a", "x"): table, ("b", "x"): table[["Cz", "Fz", "Pz"]]}
    assert survey(data).table.phi.nunique() == 1
    for options in {"sets": [0, 1]}, {"thresholds": [[0, 1, 0]]}:
        with pytest.raises(ValueError, match=r"have Pz, Fz.* and Cz, Fz.* as the set"):
            survey(data, **options)


def test_an_option_for_each_channel_follows_their_recorded_order():
    table = pd.DataFrame(ring(300, 0.7, 0), columns=["Pz", "Fz", "Cz"])
    data, cutoffs, parts = {("a", "x"): table}, [-1, 0, 0.5], [[0], [1, 2]]
    levels = {"levels": [3, 2, 2]}
    for ours, theirs in ({"thresholds": [cutoffs]}, {"threshold": cutoffs}), (levels, levels):
        alone = phi.time_average(phi.estimate(table, **theirs), measure="iit4")
        assert survey(data, **ours).table.phi[0] == alone.phi
    alone = information.integration(table, "si", partition=parts)
    assert survey(data, measure="si", partition=parts).table.phi[0] == alone.value


def test_a_copied_channel_gives_no_value():
    data = study(1)
    data["s8", "awake"][:, 2] = 3 - 2 * data["s8", "awake"][:, 0]
    data["s8", "awake"][7, 1] = np.nan
    assert list(survey(data).table.cause) == ["channel C is a copy of A", "", ""]


def test_a_slip_in_a_name_is_refused_in_every_form_of_a_study():
    data = {("01", "awake"): ring(99, 0, 0), ("1", "sedated"): ring(99, 0, 1)}
    for form in data, long_table(data):
        with pytest.raises(ValueError, match="subject '1' beside '01'"):
            survey(form)


def test_two_factors_are_compared_one_at_a_time():
    data = {(*key, day): values for key, values in study(6).items() for day in "12"}
    tests = survey(data, by=["subject", "drug", "day"], surrogates=0).tests
    assert list(tests["second"]) == ["awake, 2", "sedated, 1", "sedated, 2", "sedated, 2"]
    assert list(tests.p) == [1, 2 / 64, 2 / 64, 1]
    assert list(tests.p_corrected) == [1, 8 / 64, 8 / 64, 1] and set(tests.p_least) == {8 / 64}


def test_the_correction_against_every_swap():
    values = np.random.default_rng(0).normal(size=(4, 2, 7)) + np.array([[1.5], [0]])
    values[1, 0, 3] = values[3, 0, 1:] = np.nan
    p, corrected = paired_family(values)
    assert p[:3] == pytest.approx([permutation_p(*pair, paired=True) for pair in values[:3]])
    gaps = np.nan_to_num(values[:3, 0] - values[:3, 1])
    sizes = abs(np.array(list(product([1, -1], repeat=7))) @ gaps.T) / np.linalg.norm(gaps, axis=1)
    steps = [np.mean(sizes[:, sizes[0] <= own].max(axis=1) >= own) for own in sizes[0]]
    assert corrected[:3] == pytest.approx(
        [max(np.compress(sizes[0] >= x, steps)) for x in sizes[0]]
    )
    assert np.isnan(corrected[3])
    assert set(paired_family([values[0]] * 50)[1]) == {p[0]}


@pytest.mark.parametrize("subjects", [9, 15])
def test_a_family_of_null_tests_errs_once_in_twenty(subjects):
    rng = np.random.default_rng(0)
    values = rng.exponential(size=(200, 4, 2, subjects)) + rng.exponential(
        size=(200, 1, 2, subjects)
    )
    assert 3 <= sum(paired_family(family)[1].min() <= 0.05 for family in values) <= 19


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"lag": 2}, "give lags="),
        ({"measure": "phi_str"}, "phi_star.*iit3"),
        ({"measure": "phi_star", "thresholds": 0}, "leave out thresholds"),
        ({"measure": "phi_star", "shrinkage": "ledoit_wolf"}, "as a number"),
        ({"sets": [["A", "B"], ["A", "Q"]]}, "no recording has the set A,Q"),
        ({"sets": [["A"]]}, "two or more"),
        ({"lags": []}, "empty"),
        ({"lags": "20 ms"}, "rate="),
        ({"lags": 5, "window": 5}, "no transition"),
        ({"window": 5000}, "no window has a value.*needs 4,999"),
        ({"thresholds": "middle"}, "must be .median"),
        ({"by": "subject"}, "each part of a key"),
        ({"by": ["subject", "lag"]}, "column lag"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        survey(study(1), **options)


def test_the_estimate_of_a_large_set_is_that_of_its_analysis():
    values = ring(2000, 0.5, 0, 9)
    ours, _ = forecast(partial(survey, {("a", "x"): values}, surrogates=0))
    alone = phi.cost(phi.estimate(values).tpm, measure="iit4")
    assert 0.5 < ours.seconds / alone.seconds < 2


def test_the_budget_and_unequal_rates():
    with pytest.raises(OverBudget, match=r"3 windows.*hours="):
        survey(study(1), surrogates=10**9)
    for measure in "iit4", "phi_star":
        with pytest.raises(OverBudget, match="the first 10,000 sets"):
            survey(study(1), sets=combinations(range(256), 8), measure=measure, hours=1e-3)
    data = {("a", r): phi.Recording([ring(99, 0, 0)], tuple("ABC"), rate=r) for r in (250, 500)}
    with pytest.raises(ValueError, match="resample"):
        survey(data)


@pytest.mark.parametrize(
    "dress",
    [
        lambda text: (
            "\ufeffStudy of files, 2024\r\n\r\n" + text.replace("\n", "\r\n") + "\r\n,,\r\n"
        ),
        lambda text: text.replace(",", " ; ").replace("file", "File name"),
        lambda text: text.replace(",", "\t").replace("\ns9", "\n# a remark\ns9"),
    ],
)
def test_a_sheet_as_people_save_it(tmp_path, files, dress):
    expected = survey(path := sheet(tmp_path, files), surrogates=0).to_json()
    path.write_bytes(dress(path.read_text()).encode())
    assert survey(path, surrogates=0).to_json() == expected


def test_a_sheets_further_columns_and_faults(tmp_path, files):
    aged = [[*row, row[0][1:]] for row in files]
    assert "not used: age" in str(survey(sheet(tmp_path, aged, "subject,condition,file,age")))
    runs = survey(sheet(tmp_path, files, "subject,run,file")).table
    assert list(runs.window[:3]) == [0, 1, 2] and list(runs.start[:3]) == [0, 0, 200]
    for rows, header, message in [
        (files, "subject,drug,file", "line 2 and line 3 differ in drug"),
        ([*files, ["s1", "awake", files[0][2]]], "subject,condition,file", "listed twice"),
        ([*files, ["s1", "Awake", "x.npy"]], "subject,condition,file", "'Awake'.*'awake'"),
        ([*files, ["s08", "other", "x.npy"]], "subject,condition,file", "'s08'.*'s8'"),
        ([*files, ["", "awake", "x.npy"]], "subject,condition,file", "line 8 has no subject"),
    ]:
        with pytest.raises(ValueError, match=message):
            survey(sheet(tmp_path, rows, header))


def test_the_command_writes_tables_and_a_page_in_which_names_stay_text(tmp_path, files):
    rows = [[s, {"awake": "=<b>$x^$"}.get(c, c), file] for s, c, file in files]
    path, out = sheet(tmp_path, rows, "subject,@drug,file"), tmp_path / "out"
    options = "--by subject,@drug --set ends=A,C --lags 1,2 --threshold -0.5 --surrogates 2"
    ran = CliRunner().invoke(app, ["survey", str(path), "--out", str(out), *options.split()])
    assert ran.exit_code == 0, ran.output
    same = {"sets": {"ends": ["A", "C"]}, "lags": [1, 2], "thresholds": -0.5}
    expected = survey(path, by=["subject", "@drug"], measure="iit3", **same)
    table, page = pd.read_csv(out / "tables/windows.csv"), (out / "report.html").read_text("utf-8")
    assert list(table.excess) == pytest.approx(list(expected.table.excess))
    assert table["'@drug"][0] == "'=<b>$x^$" and len(pd.read_csv(out / "tables/tests.csv")) == 2
    assert "<b>" not in page and "data:image/webp" in page and not re.search("https?:", page)
    (out / "manifest.json").touch()
    with pytest.raises(ValueError, match="holds an experiment"):
        write_survey(expected, out, replace=True)


def test_a_finished_survey_is_not_overwritten_unasked(tmp_path, files):
    (out := tmp_path / "out").mkdir()
    (out / "report.html").write_text("earlier")
    command = ["survey", str(sheet(tmp_path, files)), "--out", str(out), "--surrogates", "0"]
    assert "--replace" in CliRunner().invoke(app, command).output
    assert (out / "report.html").read_text() == "earlier"
    assert CliRunner().invoke(app, [*command, "--replace"]).exit_code == 0
    assert sorted(path.name for path in out.iterdir()) == ["figures", "report.html", "tables"]


def test_a_stopped_survey_goes_on_and_never_takes_a_stale_value(tmp_path, monkeypatch):
    data, kept, calls, measure = study(2), tmp_path / "kept", [], Exact.__call__
    expected = survey(data).to_json()

    def counted(*arguments):
        calls.append(1)
        if len(calls) == 5:
            raise KeyboardInterrupt
        return measure(*arguments)

    monkeypatch.setattr("animatry.phi.surveys.cells._JOB_SECONDS", 0)
    monkeypatch.setattr(Exact, "__call__", counted)
    with pytest.raises(KeyboardInterrupt):
        survey(data, checkpoint=kept)
    kept.write_bytes(kept.read_bytes()[:-9])  # The fourth of six values is cut short.
    assert survey(data, checkpoint=kept).to_json() == expected and len(calls) == 5 + 3
    data["s8", "awake"][:, 0] = data["s9", "awake"][:, 0]
    for options in {}, {"thresholds": 0.5}, {"margin": 0.5}, {"surrogates": 3}, {"seed": 1}:
        assert survey(data, checkpoint=kept, **options).table.equals(survey(data, **options).table)
    with pytest.raises(ValueError, match="function had changed"):
        survey(data, checkpoint=kept, surrogate=lambda trials, rng: trials)
    with pytest.raises(ValueError, match="not a survey's checkpoint"):
        survey(data, checkpoint=sheet(tmp_path, []))


def test_the_plot_shows_each_subject_and_the_mean():
    from matplotlib.figure import Figure

    found = survey(study())
    subjects, interval, centre, *_ = found.plot(Figure().subplots()).lines
    assert list(subjects.get_xdata()) == list(found.table.query("condition == 'awake'").excess)
    first = found.summary.iloc[0]
    assert [*interval.get_xdata(), *centre.get_xdata()] == pytest.approx(
        [first.low, first.high, first.excess]
    )
