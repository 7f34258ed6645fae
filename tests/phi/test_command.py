"""`animatry phi` gives what the library gives, and refuses what does not apply."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

from animatry import phi
from animatry.cli import app
from tests.phi.cases import OR_AND_XOR, gates, simulate

SAMPLES = simulate(0.1 + 0.8 * gates(3, lambda a, b, c: (b, a, c)), 200, seed=0)
TPM, STATE, NEXT = OR_AND_XOR, (1, 0, 0), (0, 0, 1)
RUN = [(0, 1, 1), (1, 0, 1), (1, 1, 1), (1, 1, 0), (1, 0, 0)]
JOINT = np.array([[4, 1, 1, 4], [1, 0, 0, 9], [9, 0, 0, 1], [2, 3, 3, 2]]) / 10
SHIFT = np.roll(np.eye(6), 1, axis=1)
PAIR = [{"units": ["x", "y"], "on": [2]}, {"units": ["z"]}]
BOXES = [{"units": ["x", "y"], "output": "y"}, {"units": ["z"]}]
FROM_TO = "tpm.csv --before 100 --after 0,0,1"


def invoke(line):
    return CliRunner().invoke(app, ["phi", *shlex.split(line, comments=True)])


def run(line):
    result = invoke(line)
    assert result.exit_code == 0, (line, result.output, result.exception)
    return json.loads(result.stdout) if "--json" in line else result.stdout


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savetxt("tpm.csv", TPM, delimiter=",", header="x,y,z", comments="")
    np.savetxt("run.csv", np.fliplr(RUN), "%d", delimiter=",", header="z,y,x", comments="")
    tables = {"joint": JOINT, "cm": np.eye(3, k=1), "samples": SAMPLES, "six": SHIFT}
    for name, table in tables.items():
        np.savetxt(f"{name}.csv", table, delimiter=",")


def account(**k):
    return phi.actual(TPM, STATE, NEXT, **k)


CALLS = {
    "tpm.csv": lambda **k: phi.all_states(TPM, **k),
    "tpm tpm.csv --state 1,0,0 --workers 1": lambda **k: phi.iit3(TPM, STATE, **k),
    "--state 100 --nodes x,2 tpm.csv": lambda **k: phi.iit3(TPM, STATE, None, (0, 2), **k),
    "tpm.csv --state 100 --cm cm.csv": lambda **k: phi.iit3(TPM, STATE, np.eye(3, k=1), **k),
    "tpm.csv --state 100 --iit 4": lambda **k: phi.iit4(TPM, STATE, measure="iit4", **k),
    "tpm.csv --state 100 --measure iit4_2026": lambda **k: phi.iit4(
        TPM, STATE, measure="iit4_2026", **k
    ),
    "tpm.csv --state 100 --measure iit4_structure --rule least_phi": lambda **k: phi.iit4(
        TPM, STATE, ties="least_phi", **k
    ),
    "tpm.csv --measure iit4_structure --rule least_phi": lambda **k: phi.all_states(
        TPM, measure="iit4_structure", ties="least_phi", **k
    ),
    "six.csv --state 2,1 --iit 4 --sizes 3,2": lambda **_: phi.iit4(
        SHIFT, (2, 1), measure="iit4", sizes=(3, 2)
    ),
    "six.csv --iit 4 --sizes 3,2": lambda **_: phi.all_states(SHIFT, measure="iit4", sizes=(3, 2)),
    "cut tpm.csv --state 100 --senders x": lambda **k: phi.inspect(TPM, STATE, **k).under_cut("x"),
    "cut tpm.csv --state 100 --iit 4 --block x,y:inputs --block z:both": lambda **k: phi.iit4(
        TPM, STATE, measure="iit4", **k
    ).under_cut([("xy", "inputs"), ("z", "both")]),
    "relations tpm.csv --state 100 --degree 3": lambda **k: phi.iit4(TPM, STATE, **k).relations(3),
    f"actual {FROM_TO}": account,
    f"actual {FROM_TO} --sources x,y --targets z --background noised": lambda **k: account(
        sources=[0, 1], targets=[2], background="noised", **k
    ),
    f"actual {FROM_TO} --occurrence x --effect y,z": lambda **k: account(**k).effect([0], [1, 2]),
    f"actual {FROM_TO} --keep x,y:z --keep z:x": lambda **k: account(**k).under_cut(
        [([0, 1], [2]), ([2], [0])]
    ),
    "actual tpm.csv --run run.csv --irreducibility": lambda **k: phi.accounts(
        TPM, RUN[:-1], RUN[1:], irreducibility=True, **k
    ),
    f"nexus {FROM_TO} --partitions 'two blocks'": lambda **k: phi.nexus(
        TPM, STATE, NEXT, partitions="two blocks", **k
    ),
    "chain tpm.csv --run run.csv --sensors x --motors z --step 3 --depth 2": lambda **k: (
        phi.causal_chain(TPM, RUN[:4], sensors=[0], motors=[2], depth=2, **k)
    ),
    "ei tpm.csv --group x,y:2 --group z": lambda **k: phi.effective_information(TPM, PAIR, **k),
    "ei joint.csv": lambda **_: phi.effective_information(JOINT),
    "ei six.csv --macro-states a,b,a,b,c,c": lambda **_: phi.effective_information(
        SHIFT, macro_states="ababcc"
    ),
    "macro tpm.csv --state 100 --box x,y:y --box z --steps 2": lambda **k: phi.macro(
        TPM, STATE, boxes=BOXES, steps=2, **k
    ),
    "intrinsic tpm.csv --state 110 --state 100 --unit x:1,2:steps=2 --unit y,z:map=0110": (
        lambda **k: phi.intrinsic(
            TPM,
            RUN[-2:],
            [{"units": [0], "steps": 2, "on": [1, 2]}, {"units": [1, 2], "map": [0, 1, 1, 0]}],
            **k,
        )
    ),
    "best-grain tpm.csv --state 100 --over boxes --steps 2,3 --top 0": lambda **k: phi.best_grain(
        TPM, STATE, over="boxes", steps=(2, 3), top=None, **k
    ),
    "best-grain tpm.csv --state 100 --by iit4 --largest 2": lambda **k: phi.best_grain(
        TPM, STATE, by="iit4", largest=2, **k
    ),
    "best-grain joint.csv --by ei": lambda **_: phi.best_grain(JOINT, by="ei"),
}


@pytest.mark.parametrize("line", CALLS)
def test_a_tpm_gives_what_the_library_gives(line):
    expected = CALLS[line](labels="xyz")
    assert run(line) == f"{expected}\n"
    assert run(f"{line} --json") == json.loads(expected.to_json())


def test_what_stands_beside_a_result():
    data = run(f"actual {FROM_TO} --irreducibility --json")
    assert data["irreducibility"]["both"] == account().irreducibility().both
    line = "mechanism tpm.csv --state 100 --cause x,y --json --units"
    data, inside = run(f"{line} y,z"), phi.inspect(TPM, STATE)
    assert (data["phi"], data["information"]) == (0.333333, inside.information("cause", "BC", "AB"))
    assert run(f"{line} z --senders x")["whole"] == [0.25] * 4
    assert run(f"{line} ''")["probabilities"] == [0.25] * 4
    data = run("macro tpm.csv --state 100 --group x,y:2 --group z --factorise --json")
    assert data["phi"] == phi.macro(TPM, STATE, groups=PAIR, factorise=True, labels="xyz").phi


def test_complexes_ties_and_factorising():
    data = run("tpm.csv --state 100 --complexes --ties --json")
    assert [each["nodes"] for each in data["complexes"]] == [[0, 1, 2]]
    assert data["phi_range"]["least"] == data["phi"] == 1.916666
    assert data["phi_range_any_size"]["greatest"] <= data["phi_range_per_cut"]["greatest"]
    assert "Φ is 2.771804 to" in run("tpm.csv --state 100 --measure iit4_structure --ties")
    np.savetxt("joint.csv", np.tile(JOINT[0], (4, 1)), delimiter=",")
    assert "up to 0.3 in total variation" in run("joint.csv --factorise")
    data = run("joint.csv --factorise --state 00 --complexes --iit 4 --json")
    assert (data["complexes"], data["phi"]) == ([], 0)


def test_a_recording_gives_what_the_library_gives():
    found = phi.estimate(SAMPLES, channels=(0, 1), lag=3, threshold=0.5, unseen="off")
    options = "--channels A,B --lag 3 --threshold 0.5 --unseen off --seed 4 --plot p.png"
    data = run(f"samples.csv --recording {options} --json")
    assert data == json.loads(phi.from_recording(found, seed=4).to_json())
    assert data["integrated"]
    assert Path("p.png").read_bytes().startswith(b"\x89PNG")


def test_a_recording_is_cut_into_levels():
    np.save("signal.npy", signal := np.random.default_rng(0).normal(size=(300, 2)))
    expected = phi.from_recording(signal, measure="iit4", levels=[3, 2], resamples=0)
    data = run("recording signal.npy --iit 4 --levels 3,2 --resamples 0 --json")
    assert data == json.loads(expected.to_json())


def test_axes_roles_and_groups():
    np.save("epochs.npy", SAMPLES.reshape(4, 50, 3).transpose(0, 2, 1))
    data = run("epochs.npy --recording --axes trial,channel,sample --channels 0,1 --json")
    assert data["transitions"] == 4 * 49

    rows = np.arange(200)
    table = np.column_stack([rows // 100, rows // 50 % 2, SAMPLES[:, :2]])
    np.savetxt("rats.csv", table, delimiter=",", fmt="%d", header="rat,dose,x,y")
    line = "rats.csv --recording --roles rat=subject,dose=condition"
    groups = run(f"{line} --json")["groups"]
    assert len(groups) == 4
    assert groups["rat 1, dose 0"]["phi"] == phi.from_recording(SAMPLES[100:150, :2]).phi
    assert "rat 1, dose 0: IIT 3.0" in run(line)
    assert list(run(f"{line} --pool-only rat --json")["groups"]) == ["dose 0", "dose 1"]
    assert run(f"{line} --pool --json")["transitions"] == 4 * 49


def test_a_pyphi_network_brings_its_connections_and_labels():
    network = {"tpm": np.array(TPM).tolist(), "labels": ["x", "y", "z"]}
    Path("net.json").write_text(json.dumps(network | {"cm": np.eye(3, k=1).tolist()}))
    assert run("net.json --state 100") == run("tpm.csv --state 100 --cm cm.csv")
    assert run("net.json --state 100 --iit 4") == run("tpm.csv --state 100 --iit 4")


def test_connections_are_matched_to_the_units_by_name():
    Path("yxz.csv").write_text(",y,x,z\ny,0,1,1\nx,0,0,1\nz,1,1,0\n")
    expected = phi.iit3(TPM, STATE, [[0, 0, 1], [1, 0, 1], [1, 1, 0]], labels="xyz")
    assert run("tpm.csv --state 100 --cm yxz.csv --json") == json.loads(expected.to_json())


def test_no_transition_joins_two_trials():
    Path("trials.csv").write_text("trial,x,y,z\n1,1,0,0\n1,0,0,1\n2,1,1,1\n2,1,1,0\n")
    assert run("actual tpm.csv --run trials.csv --json")["before"] == ["100", "111"]
    assert "one trial" in invoke("chain tpm.csv --run trials.csv --sensors x --motors z").output


def test_a_tpm_that_is_made_is_read_back_exactly():
    run("gates x=OR(y,z) 'y = AND(x, z)' z=XOR(x,y) --out made.csv")
    assert run("made.csv --state 100") == run("tpm.csv --state 100")
    Path("w.csv").write_text(",p,q\nq,0.3,0\np,0.1,-0.7\n")
    Path("made.csv").write_text(run("weights w.csv --gain 4 --off -1 --thresholds 0,0.2"))
    tpm, labels, _ = phi.read_tpm("made.csv")
    expected = phi.tpm_from_weights([[0.1, -0.7], [0.3, 0]], [0, 0.2], gain=4, off=-1)
    assert (tpm.tolist(), labels) == (expected.tolist(), ("p", "q"))


def test_long_work_is_announced_before_it_starts(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("animatry.phi.recordings.inference._analyse", interrupt)
    np.save("six.npy", np.random.default_rng(0).normal(size=(1000, 6)))
    assert re.search(r"about \d+ \w+ of CPU .* --iit 4", invoke("six.npy --recording").stderr)


@pytest.mark.parametrize(
    "line",
    [
        "tpm.csv",
        "tpm.csv --state 100",
        "tpm.csv --state 100 --iit 4 --complexes",
        "recording samples.csv",
        f"actual {FROM_TO} --irreducibility",
        f"nexus {FROM_TO}",
        "ei tpm.csv",
        "macro tpm.csv --state 100 --box x,y:y --box z --steps 2",
        "intrinsic tpm.csv --state 100 --unit x,y:2",
        "best-grain tpm.csv --state 100",
        "chain tpm.csv --run run.csv --sensors x --motors z",
        "mechanism tpm.csv --state 100 --units x,y --effect z",
        "mechanism tpm.csv --state 100 --units x,y --cause z --iit 4",
        "cut tpm.csv --state 100 --senders x",
        "relations tpm.csv --state 100",
    ],
)
def test_the_estimate_is_what_the_budget_is_held_against(line):
    data = run(f"{line} --estimate --json")
    assert data["within_budget"]
    assert data["seconds"] > 0
    short = f"{line} --hours {data['seconds'] / 36_000}"
    assert "over the budget" in run(f"{short} --estimate")
    assert "raise hours= (--hours)" in invoke(short).output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("tpm.csv --state 1,2,0", "a 0 or 1"),
        ("tpm.csv --state on,off", "--state takes a value for each unit"),
        ("tpm.csv --state 0,1,0", "unreachable"),
        ("tpm.csv --lag=2", "--lag does not apply to `animatry phi tpm`, but to: recording"),
        ("tpm.csv --complexes", "--complexes needs --state"),
        ("tpm.csv --iit 4 --cm cm.csv", "--cm is for IIT 3.0 only"),
        ("tpm.csv --sizes 2", "--sizes is for IIT 4.0 only"),
        ("tpm.csv --rule least_phi", "--rule is for IIT 4.0 only"),
        ("tpm.csv --iit 4 --rule least_phi", "--rule changes no φ_s"),
        ("tpm.csv --state 100 --state 000", "--state is given 2 times"),
        ("chain tpm.csv --run run.csv --sensors x --sensors=y --motors z", "--sensors is given 2"),
        ("tpm.csv --iit 3 --measure iit4", "contradicts"),
        ("tpm.csv --estimate --plot p.png", "nothing to draw"),
        ("tpm.csv --plot p.doc", "cannot write .doc"),
        ("tpm.csv --plot nowhere/p.png", "no folder"),
        ("samples.csv", "--recording"),
        ("samples.csv --recording --nodes 0", "--nodes does not apply"),
        ("samples.csv --recording --roles subject", "pairs such as"),
        ("joint.csv", "--factorise"),
        ("nexsus tpm.csv", "No such command"),
        ("mechanism tpm.csv --state 100 --units x", "either --cause or --effect"),
        ("cut tpm.csv --state 100", "either --senders or --block"),
        ("cut tpm.csv --state 100 --block x:both", "--block is for IIT 4.0 only"),
        ("actual tpm.csv --before 100", "give --before and --after"),
        ("actual tpm.csv --before 100 --after 111", "impossible"),
        (f"actual {FROM_TO} --run run.csv", "--before is for one transition"),
        (f"actual {FROM_TO} --cause x", "--cause needs --occurrence"),
        (f"actual {FROM_TO} --keep x", "a form such as A,B:C"),
        ("actual tpm.csv --run joint.csv", "4 columns of states"),
        ("chain tpm.csv --run run.csv --sensors x --motors z --step 5", "no step 5"),
        ("macro tpm.csv --state 100", "--group or --box"),
        ("ei tpm.csv --group x,y:both --group z", "whole numbers"),
        ("ei tpm.csv --group x,y:2:steps=2 --group z", "not 'steps'"),
        ("best-grain tpm.csv --by ei --state 100", "takes no state"),
        ("best-grain tpm.csv --state 100 --steps 2", "--steps needs --over boxes"),
        ("gates A=B", "B is none of the units"),
        ("gates A=1 A=0", "two gates"),
        ("weights cm.csv --out cm.csv", "would replace the weights"),
    ],
)
def test_a_mistake_is_named(line, message):
    result = invoke(line)
    assert result.exit_code in (1, 2)
    assert message in result.stderr


def test_help_is_grouped():
    assert re.search(r"\nGrains:\n  ei .*\n  macro ", run("--help"))
    assert re.search(r"\nLimits:\n  --hours ", run("tpm.csv --help"))
    assert "--lag" in run("--recording --help")


def test_the_page_works_when_followed():
    page = (Path(__file__).parents[2] / "docs/phi-command.md").read_text("utf-8")
    for name, text in re.findall(r"`(\S+)`:\n\n```csv\n(.*?)```", page, re.DOTALL):
        Path(name).write_text(text)
    lines = re.findall(r"^animatry phi (.*)", page, re.MULTILINE)
    assert all(run(line) or "--out" in line for line in lines)
    assert Path("chain.png").exists()
