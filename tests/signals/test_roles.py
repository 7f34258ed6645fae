"""Every column is a channel or has a role that the result names, and the user can state it."""

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from animatry import phi
from animatry.signals.sources import as_recording

ROWS = np.arange(60)
NOISE = np.random.default_rng(0).normal(size=(60, 3)).round(3)
TABLE = pd.DataFrame(NOISE[:, :2], columns=["Fz", "Cz"])
HALVES = ROWS // 30


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        path = tmp_path / "data.csv"
        path.write_text(table if isinstance(table, str) else table.to_csv(index=False))
        return phi.read_recording(path, **options)

    return read


def lengths(recording):
    return {name: list(map(len, own.trials)) for name, own in recording.groups().items()}


@pytest.mark.parametrize("name", ["index", "step", "frame", "Sample", "row", "note"])
@pytest.mark.parametrize("clock", [{}, {"time": ROWS / 100}], ids=["alone", "timed"])
@pytest.mark.parametrize(
    "signal",
    [NOISE[:, 2], 1 * (NOISE[:, 2] > 0), NOISE[:, 2].round(), ROWS // 5 % 2, ROWS * 0],
    ids=["real", "binary", "counts", "slow", "dead"],
)
def test_a_signal_with_the_name_of_an_index_is_a_channel(read, name, clock, signal):
    table = TABLE.assign(**clock, **{name: signal})
    recording = read(table)
    assert recording.labels == phi.estimate(table).labels == ("Fz", "Cz", name)
    assert (recording.trials[0][:, 2] == signal).all()


@pytest.mark.parametrize("name", ["index", "time", "run", "condition", "subject", "notes"])
def test_a_column_that_is_asked_for_is_a_channel(read, name):
    table = TABLE.assign(**{name: ROWS})
    assert read(table, channels=[name, "Cz"]).labels == (name, "Cz")
    assert read(table, roles={name: "channel"}).labels == ("Fz", "Cz", name)


def test_every_other_column_is_named_in_the_result(read):
    others = {"t": ROWS / 9, "frame": ROWS // 3, "run": HALVES, "drug": "none", "notes": "ok"}
    recording = read(TABLE.assign(**others).to_csv())
    words = "column 1 (index), t (time), frame (index), run (trial), drug (condition), notes (ig"
    assert lengths(recording) == {"drug none": [30, 30]}
    assert words in str(recording)
    assert words in str(phi.estimate(recording))


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"subject": HALVES + 1}, {"subject 1": [30], "subject 2": [30]}),
        (
            {"Participant ID": ["a ", "a"] * 15 + ["b"] * 30},
            {"Participant ID a": [30], "Participant ID b": [30]},
        ),
        ({"subject": ROWS % 2, "time": ROWS // 2}, {"subject 0": [30], "subject 1": [30]}),
        ({"condition": ROWS % 2, "time": ROWS // 2}, {"condition 0": [30], "condition 1": [30]}),
        ({"condition": "left", "epoch": HALVES, "time": ROWS % 30}, {"condition left": [30, 30]}),
        (
            {"condition": np.repeat(["None", "NA"], 30)},
            {"condition None": [30], "condition NA": [30]},
        ),
        (
            {"eyes": np.repeat(["open", "shut", "open"], 20), "run": 1, "time": ROWS},
            {"eyes open": [20, 20], "eyes shut": [20]},
        ),
        ({"session": HALVES}, {"session 0": [30], "session 1": [30]}),
        ({"label": 1 * (NOISE[:, 2] > 0)}, {"": [60]}),
        (
            {"subject": HALVES, "cond": ROWS // 20 // 2, "run": 1},
            {"subject 0, cond 0": [30], "subject 1, cond 0": [10], "subject 1, cond 1": [20]},
        ),
    ],
)
def test_subjects_and_conditions_stay_apart(read, columns, expected):
    recording = read(TABLE.assign(**columns))
    assert lengths(recording) == expected
    assert list(recording.pooled().groups()) == [""]


def test_each_role_can_be_stated(read):
    table = TABLE.assign(ms=ROWS * 4, rat=HALVES, take=ROWS // 15, dose=0.5, time=NOISE[:, 2])
    roles = {"ms": "time", "rat": "subject", "take": "trial", "dose": "condition", "time": "ignore"}
    expected = {"rat 0, dose 0.5": [5, 9, 15], "rat 1, dose 0.5": [15, 15]}
    table = table.drop(5)
    assert lengths(read(table, roles=roles)) == expected
    numbered = dict(enumerate(roles.values(), 2))
    bare = read(table.to_csv(index=False, header=False), roles=numbered)
    assert (bare.labels, list(lengths(bare).values())) == (("A", "B"), list(expected.values()))
    for data, given in (table, roles), (table.to_numpy(), numbered):
        assert len(phi.estimate(data, roles=given, pool=True).transitions) == 54


def test_an_index_of_several_levels():
    table = TABLE.assign(eyes=np.repeat(["open", "shut"], 30), epoch=ROWS // 15, time=ROWS % 15)
    found = phi.estimate(table.set_index(["eyes", "epoch", "time"]), pool="eyes")
    assert (found.labels, len(found.transitions)) == (("Fz", "Cz"), 56)


@pytest.mark.parametrize(
    "table",
    [
        pd.concat({"s1": TABLE[:30], "s2": TABLE[30:]}),
        pd.concat({1: TABLE[:30], 2: TABLE[30:]}),
        TABLE.set_index(np.repeat(["awake", "asleep"], 30)),
        TABLE.assign(mouse=HALVES, time=ROWS).set_index("mouse"),
    ],
    ids=["named keys", "numbered keys", "words", "numbers"],
)
def test_an_index_in_blocks_is_a_condition(table):
    with pytest.raises(ValueError, match="2 groups"):
        phi.estimate(table)
    found = phi.estimate(table, pool=True)
    assert (found.labels, len(found.transitions)) == (("Fz", "Cz"), 58)
    assert "condition" in found.roles.values()


def test_row_names(read):
    assert phi.estimate(TABLE.rename("s{}".format)).roles == {"level_0": "ignore"}
    saved = TABLE.set_index(np.repeat(["awake", "asleep"], 30)).to_csv()
    assert lengths(read(saved)) == {"column 1 awake": [30], "column 1 asleep": [30]}


@pytest.mark.parametrize("channels", [None, ["Fz", "Cz"], [0, 1]], ids=str)
@pytest.mark.parametrize("signals", [TABLE, 1 * (TABLE > 0)], ids=["real", "binary"])
@pytest.mark.parametrize(
    "columns",
    [
        {"x": HALVES + 1},
        {"x": HALVES},
        {"x": HALVES / 4 + 0.5},
        {"x": ROWS // 10 % 2 + 1},
        {"x": ROWS // 3 % 2 + 1, "trial": ROWS // 3},
        {"x": ROWS % 2 + 1, "time": ROWS // 2},
    ],
    ids=["numbers", "from 0", "doses", "returning", "short trials", "taking turns"],
)
def test_a_column_in_blocks_is_never_pooled_whatever_its_name(read, columns, signals, channels):
    table = signals.assign(**columns)
    for reader in read, phi.estimate:
        with pytest.raises(ValueError, match=r"x may tell subjects .* 'x=subject'"):
            reader(table, channels=channels)
    assert len(read(table, channels=channels, roles={"x": "subject"}).groups()) == 2
    assert read(table, channels=["Fz", "x"]).labels == ("Fz", "x")


def test_slow_and_sparse_channels_are_not_groups(read):
    spikes = (1 * (TABLE > 0)).assign(slow=ROWS // 25 % 2, once=1 * (ROWS == 30), dead=0)
    assert read(spikes).labels == tuple(spikes)
    held = pd.DataFrame({"a": ROWS // 10 % 3, "b": ROWS // 15 % 2, "c": ROWS // 12 % 2})
    assert lengths(read(held)) == lengths(read(held, channels=[0, 1])) == {"": [60]}


@pytest.mark.parametrize(
    ("data", "mouse"), [(NOISE, HALVES + 1.0), (NOISE.reshape(2, 30, 3), np.array(["a", "b"], "O"))]
)
def test_a_matlab_vector_that_may_name_groups(tmp_path, data, mouse):
    savemat(path := tmp_path / "data.mat", {"data": data, "mouse": mouse, "fs": 250})
    axes = "trial," * (data.ndim == 3) + "sample,channel"
    with pytest.raises(ValueError, match="mouse may tell subjects"):
        phi.read_recording(path, axes=axes)
    for role, groups in ("subject", 2), ("ignore", 1):
        assert len(phi.read_recording(path, axes=axes, roles={"mouse": role}).groups()) == groups


def timed(times):
    return pd.DataFrame({"time": times, "a": np.random.default_rng(0).normal(size=len(times))})


@pytest.mark.parametrize("rate", [256, 300, 400, 512, 600, 700, 800, 900, 1000, 1024, 2000, 2048])
@pytest.mark.parametrize("start", [0, 1.6e9])
def test_times_rounded_to_milliseconds(rate, start):
    table = timed((start + np.arange(6000) / rate).round(3))
    assert phi.estimate(table).trials == 1
    assert phi.estimate(table[:400]).trials == 1
    lost = [1000, 2001, 3002, 4003] if rate <= 1000 else []
    table = table.drop([*lost, *range(5000, 5005)])
    table["a"] = table.index
    trials = as_recording(table, ["a"]).trials
    assert all((np.diff(trial[:, 0]) == 1).all() for trial in trials)
    assert len(trials) <= 3 * len(lost) + 2


@pytest.mark.parametrize("share", [0.01, 0.1, 0.3])
def test_samples_lost_at_random_are_not_taken_for_rounding(share):
    kept = np.flatnonzero(np.random.default_rng(0).random(3000) > share)
    assert len(phi.estimate(timed(kept / 1000)).transitions) == (np.diff(kept) == 1).sum()


@pytest.mark.parametrize("jitter", [0, 0.005])
def test_packets_without_a_counter(jitter):
    stamps = np.arange(100) * 12 / 256 + np.random.default_rng(0).uniform(0, jitter, 100)
    table = timed(stamps.round(3).repeat(12))
    assert lengths(as_recording(table)) == {"": [1200]}
    assert lengths(as_recording(table.drop(range(240, 252)))) == {"": [240, 948]}


def test_vectors_beside_a_matlab_array(tmp_path):
    path = tmp_path / "data.mat"
    savemat(path, {"data": NOISE.T, "rat": HALVES + 1.0, "time": ROWS / 250, "fs": 250})
    recording = phi.read_recording(path, axes="channel,sample", roles={"rat": "subject"})
    assert lengths(recording) == {"rat 1": [30], "rat 2": [30]}
    savemat(path, {"data": NOISE.reshape(3, 20, 3), "condition": np.array(["a", "bb", "a"], "O")})
    recording = phi.read_recording(path, axes="trial,sample,channel")
    assert lengths(recording) == {"condition a": [20, 20], "condition bb": [20]}


def packets(count, stamps):
    """The layout of OpenBCI's recordings."""
    lines = [
        f"{n}, {a}, {b},0,0, {1600000000000 + ms},0, 10:00:{ms / 1000:06.3f}"
        for n, ms, (a, b, _) in zip(count, stamps, NOISE, strict=True)
    ]
    header = "Sample Index, EXG 0, EXG 1, Not Used, Not Used, Timestamp, Marker, Timestamp (Text)"
    return "\n".join(["%Raw EXG Data", "%Sample Rate = 250 Hz", header, *lines])


@pytest.mark.parametrize(
    ("count", "stamps", "expected"),
    [
        (ROWS, ROWS // 3 * 12, [60]),
        ((ROWS + 230) % 256, ROWS // 3 * 12, [60]),
        (ROWS + 2 * (ROWS >= 10), ROWS // 3 * 12, [10, 50]),
        (ROWS, ROWS // 3 * 12 + 9000 * HALVES, [30, 30]),
    ],
    ids=["whole", "wrapping", "lost samples", "pause"],
)
def test_samples_stamped_in_packets(read, count, stamps, expected):
    recording = read(packets(count, stamps), channels=["EXG 0", "EXG 1"])
    assert lengths(recording) == {"": expected}
    assert (np.concatenate(recording.trials) == NOISE[:, :2]).all()


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (TABLE, {"roles": {"Oz": "time"}}, "no column 'Oz'"),
        (TABLE, {"roles": {"subject": "Fz"}}, "one of channel, time"),
        (TABLE, {"roles": {"Fz": "time"}}, "in order"),
        (TABLE.assign(index=ROWS * 7 % 60 * (-1) ** ROWS), {}, "may be a channel"),
        (TABLE.assign(key=["up", "down"] * 30), {}, "--roles 'key=ignore'"),
        (TABLE.assign(Oz="#DIV/0!"), {}, "line 2, channel Oz"),
        (TABLE.assign(condition=["a"] * 59 + [" "]), {}, "line 61 does not say which condition"),
        (TABLE.assign(time=ROWS - HALVES).to_csv(), {}, "time goes from 29 to 29"),
        (packets(ROWS // 2, ROWS // 3), {"channels": [0, 1]}, "evenly spaced"),
        (packets(ROWS, ROWS), {"channels": ["Not Used"]}, "several columns are named"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_doubtful_role_is_refused(read, table, options, message):
    with pytest.raises(ValueError, match=message):
        read(table, **options)
