"""Files as people save them give the clean file's result, or a message that names the cause."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from animatry import phi
from animatry.phi.tpms import state_by_state
from tests.phi.cases import random_system

SAMPLES = np.random.default_rng(0).normal(size=(24, 3)).round(4)
TABLE = pd.DataFrame(SAMPLES, columns=["Fz", "Cz", "µ 1"])
TPM = random_system(0, 3)[0]
CLOCK = np.arange(24) / 250

STYLES = {
    "plain": lambda t: t.to_csv(index=False),
    "no header": lambda t: t.to_csv(index=False, header=False),
    "index": lambda t: t.to_csv(),
    "index and no header": lambda t: t.to_csv(header=False),
    "numbered columns": lambda t: pd.DataFrame(t.values).to_csv(index=False),
    "numbered rows and columns": lambda t: pd.DataFrame(t.values).to_csv(),
    "R": lambda t: t.set_axis(range(1, len(t) + 1)).to_csv(index_label=False, quoting=1),
    "semicolons": lambda t: t.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": lambda t: t.to_csv(index=False, decimal=","),
    "spaces and decimal commas": lambda t: t.to_csv(
        index=False, header=list("abc"), sep=" ", decimal=","
    ),
    "tabs": lambda t: t.to_csv(index=False, sep="\t"),
    "spaces": lambda t: (
        "# a b c\n" + t.to_string(index=False, header=False, float_format=repr_float)
    ),
    "BOM and CRLF": lambda t: "\ufeff" + t.to_csv(index=False, lineterminator="\r\n"),
    "blank lines": lambda t: "\n" + t.to_csv(index=False, lineterminator="\n\n"),
    "title": lambda t: "Pilot 3, day 2\nRate,250\n\n" + t.to_csv(index=False),
    "padded title": lambda t: "Pilot 3,,\n,,\n" + t.to_csv(index=False, header=False) + ",,\n",
    "units": lambda t: "a,b,c\nmV,mV,mV\n" + t.to_csv(index=False, header=False),
    "trailing delimiter": lambda t: t.to_csv(index=False, lineterminator="\n").replace("\n", ",\n"),
    "notes": lambda t: t.assign(Notes="fine, really").to_csv(index=False),
    "long notes": lambda t: t.assign(Notes="ok, fine, good, still, calm, as before").to_csv(
        index=False, sep="\t", decimal=","
    ),
    "comments": lambda t: (
        "% A bench test, second take\n% See also:\n%\n"
        + t.to_csv(index=False, header=False, sep=" ")
    ),
    "remarks": lambda t: (
        (
            t[:4].to_csv(index=False)
            + "# paused, then on\n"
            + t[4:].to_csv(index=False, header=False)
        )
        + "% the end"
    ),
    "line break in the header": lambda t: t.add_suffix("\n(µV)").to_csv(index=False),
    "everything": lambda t: (
        "\ufeffPilot;;;\r\n\r\n" + t.to_csv(sep=";", decimal=",", lineterminator="\r\n")
    ),
}


def repr_float(value):
    return repr(float(value))


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        if name.endswith(".npy"):
            np.save(path, content)
        elif name.endswith(".mat"):
            savemat(path, content)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def lengths(path, **options):
    return [len(trial) for trial in phi.read_recording(path, **options).trials]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("values", [SAMPLES, (SAMPLES > 0).astype(int)], ids=["real", "binary"])
def test_a_recording_in_any_style(write, style, values):
    recording = phi.read_recording(
        write(STYLES[style](pd.DataFrame(values, columns=TABLE.columns)))
    )
    assert np.array(recording.trials) == pytest.approx(values[None])


@pytest.mark.parametrize("style", STYLES)
def test_a_tpm_in_any_style(write, style):
    assert (
        phi.read_tpm(write(STYLES[style](pd.DataFrame(TPM, columns=list("xyz"))))).tpm == TPM
    ).all()


def test_names_stay_as_they_are_written(write):
    assert phi.read_recording(write(TABLE.to_csv())).labels == ("Fz", "Cz", "µ 1")
    assert phi.read_recording(write("time,NA,007\n0,1,0\n1,0,1\n")).labels == ("NA", "007")
    dead = write("a b c\n1 .5 .2 NA\n2 .1 .7 NA\n")
    assert phi.read_recording(dead).labels == ("a", "b", "c")
    assert phi.read_tpm(write("x,y\n0,1\n1,0\n0,0\n1,1\n")).labels == ("x", "y")
    assert phi.read_recording(write(TABLE.to_csv()), channels=["µ 1", 0]).labels == ("µ 1", "Fz")


@pytest.mark.parametrize(
    ("preamble", "labels"),
    [
        ("# x y z", "x y z"),
        ("% taken today\n% x y z", "x y z"),
        ("% See also:\n%", "A B C"),
        ("% Bench test", "A B C"),
        ("# time in seconds", "A B C"),
        ("// second run, day 3", "A B C"),
    ],
)
def test_a_comment_is_a_header_only_if_it_names_the_columns(write, preamble, labels):
    recording = phi.read_recording(write(f"{preamble}\n.1 .5 .2\n.7 .3 .9\n.4 .6 .8\n"))
    assert (recording.labels, len(recording.trials[0])) == (tuple(labels.split()), 3)


@pytest.mark.parametrize(
    "named",
    [{"labels": ["x", "y"]}, {"node_labels": {"labels": ["x", "y"], "node_indices": [0, 1]}}],
)
def test_a_pyphi_network(write, named):
    cube = [[[0.1, 0.2], [0.8, 0.3]], [[0.3, 0.9], [0.9, 0.7]]]
    path = write(json.dumps({"tpm": cube, "cm": [[1, 1], [0, 1]], "size": 2, **named}), "net.json")
    tpm, labels, _ = phi.read_tpm(path)
    assert tpm.tolist() == [[0.1, 0.2], [0.3, 0.9], [0.8, 0.3], [0.9, 0.7]]
    assert (labels, phi.read_cm(path).tolist()) == (("x", "y"), [[1, 1], [0, 1]])


@pytest.mark.parametrize(
    ("read", "content", "name", "message"),
    [
        (phi.read_tpm, '{"tpm": [[0], [1]', "a.json", "not a whole JSON file"),
        (phi.read_tpm, '{"neurons": 3}', "a.json", "PyPhi network"),
        (phi.read_tpm, '{"tpm": [[0], [1]], "labels": ["x", "y"]}', "a.json", "1 different labels"),
        (phi.read_cm, '{"tpm": [[0, 1], [1, 0]]}', "a.json", "no variable 'cm'"),
        (phi.read_recording, '{"tpm": [[0], [1]]}', "a.json", "holds a TPM"),
        (phi.read_cm, ",y,x\nx,0,1\ny,0,0\n", "a.csv", "may be in the order"),
    ],
)
def test_a_wrong_network_is_refused(write, read, content, name, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        read(write(content, name))


def test_a_tpms_first_row_may_look_like_a_header(write):
    assert phi.read_tpm(write("0,1\n.5,.2\n.3,.4\n.1,.9\n")).tpm[0].tolist() == [0, 1]


def test_state_labels_are_checked_against_the_order(write):
    def labelled(*names):
        return write(pd.DataFrame(np.eye(4)[[1, 1, 2, 0]], names, names).to_csv())

    assert phi.read_tpm(labelled("00", "10", "01", "11")).tpm.tolist() == [
        [1, 0],
        [1, 0],
        [0, 1],
        [0, 0],
    ]
    big = labelled("00", "01", "10", "11")
    assert phi.read_tpm(big, order="big").tpm.tolist() == [[0, 1], [1, 0], [0, 1], [0, 0]]
    with pytest.raises(ValueError, match="--order big"):
        phi.read_tpm(big)
    with pytest.raises(ValueError, match="out of order"):
        phi.read_tpm(labelled("11", "10", "01", "00"))


@pytest.mark.parametrize(
    "words", ["01", ("off-", "on-"), ("low ", "high "), "FT", "-+", ("-1 ", "1 ")], ids=str
)
def test_states_in_any_words(write, words):
    def labelled(table, rows, columns):
        names = ["".join(words[state >> unit & 1] for unit in range(3)) for state in range(8)]
        table = pd.DataFrame(table, names, names if columns else list("ABC"))
        return write(table.iloc[rows, columns or slice(None)].to_csv())

    little, big = list(range(8)), [0, 4, 2, 6, 1, 5, 3, 7]
    assert (phi.read_tpm(labelled(TPM, little, None)).tpm == TPM).all()
    assert phi.read_tpm(labelled(state_by_state(TPM), little, big)).tpm == pytest.approx(TPM)
    with pytest.raises(ValueError, match="--order big"):
        phi.read_tpm(labelled(TPM, big, None))
    with pytest.raises(ValueError, match="out of order"):
        phi.read_tpm(labelled(TPM, little[::-1], None))


@pytest.mark.parametrize(("rows", "columns"), [("BAC", "BAC"), ("BAC", "ABC"), ("CAB", "BCA")])
def test_a_connectivity_matrix_follows_the_labels(write, rows, columns):
    cm = pd.DataFrame(np.eye(3, k=1), list("ABC"), list("ABC"))
    path = write(cm.loc[list(rows), list(columns)].to_csv())
    assert (phi.read_cm(path, labels=["A", "B", "C"]) == cm.values).all()
    with pytest.raises(ValueError, match="may be in the order"):
        phi.read_cm(path)
    with pytest.raises(ValueError, match="do not match"):
        phi.read_cm(path, labels=["C", "D", "E"])


@pytest.mark.parametrize(
    "comment", ["Subject 12 eyes closed", "Trial 3 spikes", "trial two data", "rat 1 day 1"]
)
def test_a_comment_takes_away_no_channel(tmp_path, comment):
    spikes = np.random.default_rng(0).random((240, len(comment.split()))) < 0.2
    np.savetxt(path := tmp_path / "a.txt", spikes, fmt="%d", header=comment)
    assert np.array_equal(phi.read_recording(path).trials, [spikes])
    np.savetxt(path, np.c_[np.arange(240) // 120, spikes[:, :2]], fmt="%d", header="trial a b")
    assert lengths(path) == [120, 120]


def test_arrays(write):
    cube = TPM.reshape(2, 2, 2, 3, order="F")
    both = write({"tpm": cube, "cm": np.eye(3)}, "both.mat")
    for path in (
        write(TPM, "a.npy"),
        write(cube, "b.npy"),
        write({"T": TPM, "n": 3}, "a.mat"),
        both,
    ):
        assert (phi.read_tpm(path).tpm == TPM).all()
    assert (phi.read_cm(both) == np.eye(3)).all()
    assert phi.read_cm(write(",x,y\nx,0,1\ny,0,0\n")).tolist() == [[0, 1], [0, 0]]

    cells = np.empty(2, object)
    cells[:] = SAMPLES[:10], SAMPLES[10:]
    assert lengths(write(SAMPLES, "c.npy")) == [24]
    assert lengths(write(SAMPLES.reshape(2, 12, 3), "d.npy")) == [12, 12]
    assert lengths(
        write(TABLE.assign(trial=CLOCK > 0.01)[["Fz", "trial"]].to_records(), "e.npy")
    ) == [3, 21]
    assert lengths(write({"x": cells}, "b.mat")) == [10, 14]
    assert lengths(write({"x": SAMPLES, "trial": np.arange(24) // 20, "fs": 250}, "c.mat")) == [
        20,
        4,
    ]
    assert lengths(write({"x": SAMPLES, "y": SAMPLES[:5]}, "d.mat"), variable="y") == [5]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (TABLE.assign(trial=["1.1"] * 4 + ["1.10"] * 20), [4, 20]),
        (TABLE.assign(subject=np.arange(24) // 12, Trial=1), [12, 12]),
        (TABLE.assign(trial=np.arange(24) % 2, time=np.arange(24) // 2), [12, 12]),
        (TABLE.assign(**{"Time (s)": CLOCK}).drop([5, 6]), [5, 17]),
        (TABLE.assign(t=np.tile(CLOCK[:8], 3)), [8, 8, 8]),
        (TABLE.assign(time=pd.date_range("2024-01-01", periods=24, freq="4ms")).drop(9), [9, 14]),
        (TABLE.reset_index(names="").drop(3), [3, 20]),
    ],
    ids=["names", "subjects", "interleaved", "gap", "restart", "dates", "dropped row"],
)
def test_trials_and_gaps(write, table, expected):
    path = write(table.to_csv(index=False))
    assert lengths(path) == expected
    assert phi.read_recording(path).labels == tuple(TABLE.columns)


@pytest.mark.parametrize("row", ["1,", ",1", "1", "NaN,NaN", "1,NA", "#N/A,0"])
def test_a_missing_value_never_joins_its_neighbours(write, row):
    found = phi.estimate(phi.read_recording(write(f"a,b\n0,0\n1,0\n{row}\n0,1\n1,1\n")))
    assert (np.argwhere(found.counts).tolist(), found.missing) == ([[0, 1], [2, 3]], 1)


def test_an_empty_row_is_settled_by_the_clock_or_by_the_user(write):
    assert lengths(write("time,a,b\n0,0,0\n1,1,0\n,,\n2,0,1\n3,1,1\n")) == [4]
    path = write("a,b\n0,0\n1,0\n,\n0,1\n1,1\n")
    assert (lengths(path, empty_rows="skip"), lengths(path, empty_rows="gap")) == ([4], [2, 2])
    with pytest.raises(ValueError, match="line 4 is empty"):
        lengths(path)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("", "a.csv", "no rows of numbers"),
        ("a,b\n#DIV/0!,.5\n.1,.2\n.3,.1\n", "a.csv", "line 2, channel a: '#DIV/0!'"),
        ("a,b\n.1,.5\n.1,oops\n.3,.1\n.2,.2\n", "a.csv", "line 3, channel b: 'oops'"),
        ("a;b\n0,5;1\n1.234;0\n", "a.csv", "line 3, .* decimal comma"),
        ("a\tb\n1,234\t1\n2,500\t0\n", "a.tsv", "decimals or thousands"),
        ("0,1,2\n3,1,0\n2,2,5\n", "a.csv", "--header or --no-header"),
        ("time,a\n0,1\n1,0\n1,1\n2,0\n", "a.csv", "line 4: time goes from 1 to 1"),
        ("time,a\n3,1\n2,0\n1,1\n", "a.csv", "in order"),
        ("trial,a\n1,1\n,0\n2,1\n", "a.csv", "line 3 does not say which trial"),
        ("run,a\n1,1\n0,0\n1,1\n", "a.csv", "run .* may be a channel"),
        ("a,b\n1,1\n# 0,1\n0,0\n", "a.csv", "line 3"),
        ("a,a\n1,1\n0,1\n", "a.csv", "different labels"),
        (
            TABLE.assign(x=CLOCK).to_csv(index=False, header=False),
            "a.csv",
            "column 4 only counts up",
        ),
        (
            TABLE.assign(x=np.arange(24) // 8).to_csv(index=False),
            "a.csv",
            "column 4 only counts up",
        ),
        (TABLE.T.to_csv(), "a.csv", "may be transposed"),
        (TABLE.to_csv().encode("utf-16"), "a.csv", "not UTF-8"),
        (b"PK", "a.xlsx", "save it as CSV"),
        (SAMPLES.T, "a.npy", "transposed"),
        (np.array([{}]), "a.npy", "not a whole NPY file of numbers"),
        ({"x": SAMPLES, "y": SAMPLES}, "a.mat", "--variable"),
        ({"x": SAMPLES, "trial": [1, 2]}, "a.mat", "2 values for 24 samples"),
        ({"x": SAMPLES.reshape(2, 12, 3)}, "a.mat", "which axis"),
        ({"x": {"data": SAMPLES}}, "a.mat", "structs"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_an_unclear_file_is_refused_with_its_cause(write, content, name, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        phi.read_recording(write(content, name))


@pytest.mark.parametrize("name", ["a.npy", "a.mat"])
@pytest.mark.parametrize("kept", [0, 20, 200])
def test_a_truncated_array_file(write, name, kept):
    path = write({"tpm": TPM} if name == "a.mat" else TPM, name)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(ValueError, match="not a whole"):
        phi.read_tpm(path)


def test_a_joint_matrix_is_left_as_it_is(tmp_path):
    matrix = np.random.default_rng(0).dirichlet(np.ones(8), 8)
    reverse = [0, 4, 2, 6, 1, 5, 3, 7]
    np.savetxt(path := tmp_path / "joint.csv", matrix[np.ix_(reverse, reverse)], delimiter=",")
    np.testing.assert_allclose(phi.read_tpm(path, order="big", joint=True).tpm, matrix)
    path.write_text("0,1,0\n0,0,1\n0.5,0.5,0\n")
    assert phi.read_tpm(path, joint=True).tpm.tolist() == [[0, 1, 0], [0, 0, 1], [0.5, 0.5, 0]]
    with pytest.raises(ValueError, match="have no order"):
        phi.read_tpm(path, order="big", joint=True)
    with pytest.raises(ValueError, match="has no variables"):
        phi.read_tpm(path, variable="tpm")
