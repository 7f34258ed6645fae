"""Real processes, killed; real disks, failing; and a real cluster."""

import errno
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import animatry
from animatry import Experiment, phi
from animatry.api.experiments import RunsFailed
from animatry.experiment.execution import stretch
from animatry.experiment.execution.tenure import tenure
from animatry.experiment.store.locks import Share
from tests.conftest import contents, edit, make_project, run, start_command

pytestmark = [
    pytest.mark.skipif(os.name != "posix", reason="these tests send POSIX signals"),
    pytest.mark.filterwarnings("ignore:in .* of the runs"),
]

# Slow enough to be interrupted anywhere, with a checkpoint every few generations.
SLOW = """
        import time, animatry.experiment.execution.stretch as evolving
        evolving.STRETCH_SECONDS = 0.05
        time.sleep(0.02)
        x, y = rng"""


@pytest.fixture
def dawdling(tmp_path, monkeypatch):
    monkeypatch.setattr(stretch, "STRETCH_SECONDS", stretch.STRETCH_SECONDS)  # the task sets it
    project = make_project(tmp_path / "slow")
    edit(project.with_name("task.py"), "\n        x, y = rng", SLOW)
    return project


@pytest.fixture
def unbroken(project, tmp_path):
    return lambda **changes: run(project, tmp_path / "unbroken", changes, report=True).folder


def wait_for(condition, process=None, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        assert process is None or process.poll() is None, process.stdout.read()
        time.sleep(0.005)


def alive(processes):
    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return [process for process in processes if running(process)]


def as_from_a_terminal():
    os.setsid()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background shell leaves it ignored


def test_a_run_that_is_killed_goes_on_to_the_same_tables(dawdling, tmp_path, straight):
    process = start_command("run", dawdling, "--out", tmp_path, "--workers", 1)
    wait_for(lambda: list(tmp_path.glob("puck/runs/*/checkpoint.npz")), process)
    process.kill()
    process.communicate()
    assert not (tmp_path / "puck/tables").exists()
    assert contents(run(dawdling, tmp_path).folder) == contents(straight.folder)


@pytest.mark.slow
def test_killed_at_any_stage_a_run_ends_with_the_same_bytes(dawdling, tmp_path, unbroken):
    expected = contents(unbroken(runs=3, generations=25))
    out, rng = tmp_path / "out", random.Random(0)
    command = "run", dawdling, "--out", out, "--runs", 3, "--set", "generations=25"
    manifest = out / "puck/manifest.json"
    stages = [
        ("manifest.json", 1, signal.SIGKILL),
        ("runs/*/checkpoint.npz", 1, signal.SIGINT),
        ("runs/*/derived/*/tests-*.npz", 1, signal.SIGKILL),
        ("runs/*/derived/*/measure-*.npz", 3, signal.SIGTERM),
        ("runs/*/checkpoint.npz", 6, signal.SIGKILL),
        ("runs/*/outcome-*.npz", 6, signal.SIGKILL),
        ("tables/*", 1, signal.SIGKILL),
        ("figures/*", 1, signal.SIGINT),
        ("figures/*", 3, signal.SIGKILL),
    ]
    for pattern, count, sent in stages:
        before = manifest.exists() and manifest.stat().st_mtime_ns
        process = start_command(*command, "--workers", 2, preexec_fn=as_from_a_terminal)
        wait_for(lambda: manifest.exists() and manifest.stat().st_mtime_ns != before, process)  # noqa: B023
        wait_for(lambda: len(list(out.glob(f"puck/{pattern}"))) >= count, process)  # noqa: B023
        time.sleep(rng.uniform(0, 0.05))
        family = psutil.Process(process.pid).children(recursive=True)
        assert not any(member.net_connections() for member in alive([psutil.Process(process.pid)]))
        # A terminal sends Ctrl-C to the workers too.
        (os.killpg if sent == signal.SIGINT else os.kill)(process.pid, sent)
        said, _ = process.communicate(timeout=60)
        if sent != signal.SIGKILL:
            assert process.returncode in (130, -signal.SIGINT), said  # a shell shows both as 130
            assert "repeat the command to continue" in said
            assert "Traceback" not in said
        wait_for(lambda: not alive(family))  # noqa: B023
    process = start_command(*command, "--workers", 1)
    assert "Report:" in process.communicate()[0]
    assert contents(out / "puck") == expected
    assert not list(out.rglob("*.draft"))


@pytest.mark.slow
def test_killed_in_an_extension_a_folder_keeps_its_tables_and_ends_the_same(
    dawdling, tmp_path, unbroken
):
    out = tmp_path / "out"
    folder = run(dawdling, out, {"generations": 4, "runs": 1}, report=True).folder
    earlier = contents(folder) | contents(folder, "runs/*/champion.json")
    for pattern in "calm-0/checkpoint-4.npz", "*-1/history.bin", "*-1/outcome-*.npz":
        process = start_command(
            "run", dawdling, "--out", out, "--set", "generations=25", "--workers", 1
        )
        wait_for(lambda: list(folder.glob(f"runs/{pattern}")), process)  # noqa: B023
        process.kill()
        process.communicate()
        assert earlier.items() <= contents(folder, "**/*").items()
    ended = run(dawdling, out, {"generations": 25}, report=True).folder
    assert contents(ended) == contents(unbroken(generations=25))


EVERY_KIND = """
name = "kinds"
runs = 1
generations = 12
task = "slow.py"
optimiser.population = 8
objectives = ["fitness", "-connections"]
behaviour = ["error", "correct"]
measures.strength = { name = "own_parts.py", of = "lineage" }

[conditions]
own = { controller = "own_parts.py", optimiser = "own_parts.py", selection = "novelty" }
neat = { selection = "pareto" }
ctrnn = { controller = { name = "ctrnn", hidden = 2 }, optimiser = "cma", selection = "map-elites" }
gru = { controller = "gru", optimiser = "es", selection = "fitness" }
plastic = { controller = "plastic", selection = "pareto" }
markov = { controller = "markov", selection = "map-elites" }
"""
SLOW_XOR = """
import sys, time
from animatry.experiment.execution import stretch
from animatry.tasks import Xor

class Slow(Xor):
    def score(self, s):
        if "pytest" not in sys.modules:
            stretch.STRETCH_SECONDS = 0.01
            time.sleep(0.005)
        return super().score(s)
"""


@pytest.fixture(scope="module")
def kinds(tmp_path_factory):
    """An experiment with each kind of brain and selection, and its results in one go."""
    folder = tmp_path_factory.mktemp("kinds")
    shutil.copy(Path(__file__).with_name("own_parts.py"), folder)
    (folder / "slow.py").write_text(SLOW_XOR)
    (folder / "experiment.toml").write_text(EVERY_KIND)
    return folder / "experiment.toml", run(folder, folder / "unbroken")


def assert_same_results(ours, theirs):
    for pattern in "tables/*.csv", "runs/*/champion.json":
        assert contents(theirs.folder, pattern).items() <= contents(ours.folder, pattern).items()
    for name in theirs.conditions:
        for frame in "front", "archive", "behaviours", "species":
            if (expected := getattr(theirs, frame)(name)) is not None:
                assert getattr(ours, frame)(name).equals(expected)


@pytest.mark.slow
def test_every_brain_and_selection_survives_kills(kinds, tmp_path):
    project, expected = kinds
    for begun in 3, 6:  # runs take turns, so each is cut short
        process = start_command("run", project, "--out", tmp_path, "--workers", 1)
        wait_for(lambda: len(list(tmp_path.glob("*/runs/*/checkpoint.npz"))) >= begun, process)  # noqa: B023
        process.kill()
        process.communicate()
    assert not (tmp_path / "kinds/tables").exists()
    assert_same_results(run(project, tmp_path), expected)


def test_a_second_command_is_turned_away_but_another_share_is_not(project, tmp_path):
    experiment, folder = Experiment.load(project), tmp_path / "puck"
    with tenure(experiment, folder, Share(1, 2)):
        for share in (1, 1), (1, 2), (2, 3):
            with pytest.raises(OSError, match="another command is working"):
                run(project, tmp_path, share=share)
        run(project, tmp_path, share=(2, 2))
    assert len(run(project, tmp_path).champions) == 4


@pytest.mark.parametrize(("room", "file"), [(1, "checkpoint-5"), (2, "history"), (3, "checkpoint")])
def test_a_full_disk_is_named_and_damages_nothing(
    project, tmp_path, straight, monkeypatch, room, file
):
    folder = run(project, tmp_path, {"generations": 5}).folder
    before = contents(folder)
    synced = []

    def fill(_):
        synced.append(1)
        if len(synced) > room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(OSError, match=f"No space.*{file}"):
        patch.setattr(os, "fsync", fill)
        run(project, tmp_path)
    assert contents(folder) == before
    assert contents(run(project, tmp_path).folder) == contents(straight.folder)


def test_a_table_that_a_spreadsheet_holds_open_gets_advice(
    project, tmp_path, straight, monkeypatch
):
    run(project, tmp_path, {"runs": 1})
    replace = Path.replace

    def as_on_windows(draft, path):
        if path.name == "champions.csv":
            raise PermissionError(errno.EACCES, "Access is denied")
        return replace(draft, path)

    with monkeypatch.context() as patch, pytest.raises(OSError, match=r"spreadsheet.*champions"):
        patch.setattr(Path, "replace", as_on_windows)
        run(project, tmp_path)
    assert len(animatry.load(tmp_path / "puck").champions) == 4
    assert contents(run(project, tmp_path).folder) == contents(straight.folder)


@pytest.mark.parametrize("damage", ["truncated", "flipped", "empty"])
def test_a_damaged_checkpoint_is_named_and_spares_the_other_runs(
    project, tmp_path, finished, damage
):
    expected, path = contents(finished), finished / "runs/calm-1/checkpoint.npz"
    whole = path.read_bytes()
    at = whole.index(b"NUMPY", whole.index(b"last/weight")) + 140
    flipped = whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]
    broken = {"truncated": whole[:at], "flipped": flipped, "empty": b""}[damage]
    path.write_bytes(broken)
    for derived in finished.glob("runs/calm-0/**/[ot]*.npz"):  # quietly made again
        derived.write_bytes(broken)
    with pytest.raises(
        RunsFailed, match=r"1 of 4.*checkpoint\.npz is damaged.*Delete it"
    ) as caught:
        run(project, tmp_path)
    assert len(caught.value.results.champions) == 4  # what was finished is not lost
    assert path.read_bytes() == broken
    path.unlink()
    assert contents(run(project, tmp_path).folder) == expected


def test_a_damaged_history_is_named(project, tmp_path, straight):
    folder = run(project, tmp_path, {"generations": 5}).folder
    path = folder / "runs/calm-1/history.bin"
    whole = path.read_bytes()
    path.write_bytes(whole[:200] + bytes([whole[200] ^ 1]) + whole[201:])
    with pytest.raises(RunsFailed, match=r"history.bin is damaged.*Delete the checkpoints"):
        run(project, tmp_path)
    for checkpoint in path.parent.glob("checkpoint*"):
        checkpoint.unlink()
    assert contents(run(project, tmp_path).folder) == contents(straight.folder)


def test_a_cluster_without_workers_and_one_that_is_lost_are_named(project, tmp_path, monkeypatch):
    from distributed import Client, LocalCluster

    monkeypatch.setattr("animatry.pools._WAITING_SECONDS", 0)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with (
        LocalCluster(n_workers=0, protocol="tcp", **options) as cluster,
        Client(cluster.scheduler_address, timeout=2, set_as_default=False) as client,
    ):
        warned = []

        def warn(message, **_):
            warned.append(message)
            cluster.scale(1)

        monkeypatch.setattr("animatry.pools.warnings", SimpleNamespace(warn=warn))
        with pytest.raises(OSError, match=r"connection to the Dask scheduler at .* was lost"):
            changes = {"generations": 100_000}
            run(
                project,
                tmp_path,
                changes,
                scheduler=client,
                on_generation=lambda _: cluster.close(),
            )
    assert "has no workers; waiting" in warned[0]


@pytest.mark.slow
def test_a_cluster_that_loses_a_worker_gives_the_local_tables(dawdling, tmp_path, unbroken, kinds):
    from distributed import Client

    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    address, elsewhere = f"tcp://127.0.0.1:{port}", tmp_path / "elsewhere"
    elsewhere.mkdir()  # the workers cannot import the task from here
    with ExitStack() as stack:

        def dask(*arguments):
            local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
            command = [sys.executable, "-m", "dask", *arguments, *local]
            process = subprocess.Popen(command, cwd=elsewhere, stderr=subprocess.DEVNULL)
            stack.callback(process.wait)
            stack.callback(process.kill)
            return process

        dask("scheduler", "--port", str(port))
        workers = [dask("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
        client = stack.enter_context(Client(address, timeout=60, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        out = tmp_path / "out"
        process = start_command(
            "run", dawdling, "--out", out, "--scheduler", address, "--set", "generations=25"
        )
        wait_for(lambda: len(list(out.glob("puck/runs/*/checkpoint.npz"))) == 4, process)
        assert not list(out.glob("puck/runs/*/outcome-*.npz"))
        workers[0].kill()
        assert "Report:" in process.communicate(timeout=120)[0]
        assert contents(out / "puck") == contents(unbroken(generations=25))

        extended = run(dawdling, out, {"generations": 42}, scheduler=client, report=True)
        assert contents(extended.folder) == contents(unbroken(generations=42))

        project, local = kinds  # which has a user's brain and optimiser
        assert_same_results(run(project, out, scheduler=client), local)

        tpms, states = (
            np.random.default_rng(0).random((40, 16, 4)),
            np.eye(4, dtype=int).tolist() * 10,
        )
        assert (phi.batch(tpms, states, client=client) == phi.batch(tpms, states)).all()
