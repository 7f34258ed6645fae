"""The folders format-N* were written in format N. Every later version must open them."""

import json
import os
import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import animatry
from animatry.experiment import SettingsError
from animatry.experiment.store.arrays import load_arrays, save_arrays
from tests.conftest import contents, edit, run


@pytest.fixture
def folder(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "xor"))


def test_a_folder_of_format_1_opens_whole(folder):
    results, tables = animatry.load(folder), contents(folder)
    champion, logged = results.champion(), results.champions.iloc[0]
    assert animatry.evaluate(results.task("main"), champion)["error"].mean() == pytest.approx(
        logged["error"]
    )
    assert champion in list(results.networks().networks)
    assert results.replays()[-1].network == champion
    for network in results.networks().networks[1:][0], results.replays()[0].network:
        assert network.about["task"] == champion.about["task"]
    assert len(results.generations) == 3
    shutil.rmtree(folder / "tables")
    animatry.write_report(folder)
    assert tables.items() <= contents(folder).items()


def test_a_newer_format_is_refused_by_name(folder):
    edit(folder / "manifest.json", '"format": 1', '"format": 3')
    with pytest.raises(ValueError, match="results format 3"):
        animatry.load(folder)


def test_a_stored_name_cannot_lead_out_of_the_folder(folder):
    manifest = json.loads((folder / "manifest.json").read_bytes())
    manifest["conditions"] = {"../../up": manifest["conditions"]["main"]}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    with pytest.raises(ValueError, match="damaged"):
        animatry.load(folder)


def test_pickles_oversized_files_and_unsound_networks_are_refused(folder, monkeypatch):
    path = folder / "runs/main-0/checkpoint.npz"
    arrays = load_arrays(path)
    np.savez(path, **arrays | {"last/source": arrays["last/source"] + 1000})
    with pytest.raises(ValueError, match="do not fit together"):
        animatry.load(folder).networks()
    np.savez(path, notes=np.array([print], object))
    with pytest.raises(ValueError, match="pickle"):
        load_arrays(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("zeros.npy", bytes(2000))
    monkeypatch.setattr("animatry.experiment.store.arrays.MOST_UNPACKED_BYTES", 1000)
    with pytest.raises(ValueError, match="limit"):
        load_arrays(path)
    save_arrays(path, {"zeros": np.zeros(2000)})  # whatever we write, we can read
    assert len(load_arrays(path)["zeros"]) == 2000


def kept_project(name, tmp_path):
    """An experiment's files, with its results in kept/."""
    return Path(shutil.copytree(Path(__file__).with_name(name), tmp_path / "project"))


@pytest.fixture(params=["format-1-optimisers", "format-2"])
def kept(request, tmp_path):
    return kept_project(request.param, tmp_path)


@pytest.fixture
def old(tmp_path):
    return kept_project("format-1-optimisers", tmp_path)


def test_reading_and_reporting_change_nothing_that_is_stored(kept):
    before = contents(kept, "**/*")
    results = animatry.load(kept / "kept/puck")
    assert results.finished
    for name in results.conditions:
        assert results.champion(name) in list(results.networks(name).networks)
        assert results.best_so_far(name) in list(results.networks(name).networks)
    assert contents(kept, "**/*") == before
    animatry.write_report(results.folder)
    assert before.items() <= contents(kept, "**/*").items()


def test_a_kept_folder_is_extended_by_runs_and_by_generations(kept):
    before = animatry.load(kept / "kept/puck")
    champions, generations = before.champions, before.generations
    more = run(kept / "puck.toml", kept / "kept", {"runs": 2})
    assert more.champions.query("run == 0").reset_index(drop=True).equals(champions)
    assert json.loads((more.folder / "manifest.json").read_bytes())["format"] == 2
    longer = run(kept / "puck.toml", kept / "kept", {"runs": 2, "generations": 7}).generations
    assert len(longer) == 3 * 2 * 7
    earlier = longer.query("run == 0 and generation < 4").reset_index(drop=True)
    pd.testing.assert_frame_equal(earlier[generations.columns], generations, rtol=1e-4)


@pytest.mark.parametrize(
    ("old_text", "new_text"),
    [
        ("0.95 * s.vx", "0.951 * s.vx"),
        ("s.effort / self.steps", "s.effort"),
        ("(-1, 1,", "(-1, 2,"),
    ],
)
@pytest.mark.parametrize("finished", [True, False])
def test_format_1_is_refused_if_its_scores_do_not_come_back(old, old_text, new_text, finished):
    for path in () if finished else [*old.glob("kept/puck/runs/*/rows.npz")]:
        path.unlink()
    before = contents(old, "kept/**/*")
    edit(old / "task.py", old_text, new_text)
    with pytest.raises(SettingsError, match="the stored scores do not come back"):
        run(old / "puck.toml", old / "kept", {"runs": 2})
    assert contents(old, "kept/**/*") == before


def test_tables_of_a_measure_that_has_been_redefined_are_kept(old):
    tables = contents(old / "kept/puck/tables", "*")
    with pytest.warns(UserWarning, match="defines loops otherwise"):
        run(old / "puck.toml", old / "kept")
    (kept,) = old.glob("kept/puck/tables-superseded-*")
    assert contents(kept, "*") == tables


def test_the_first_geometry_is_what_a_stored_reaching_task_lacks():
    from animatry.experiment.store.admission import changes
    from animatry.tasks.reaching_settings import FIRST_GEOMETRY

    def condition(**task):
        return animatry.Experiment(task={"name": "reaching"} | task).conditions["main"]

    stored = condition(**FIRST_GEOMETRY).identity
    for key in "joint_readings", "facing", "lower_x":
        del stored.settings[f"task.{key}"]
    assert not list(changes(stored, condition(**FIRST_GEOMETRY)))
    assert "task.facing was 0.0, and is now 90.0" in changes(stored, condition())


def test_an_abandoned_extension_in_format_1_keeps_its_tables(old):
    folder = old / "kept/xor"
    tables = contents(folder)
    manifest = json.loads((folder / "manifest.json").read_bytes())
    for condition in manifest["conditions"].values():
        condition["key"], condition["settings"]["generations"] = "other", 200_000
    (folder / "manifest.json").write_text(json.dumps(manifest))
    animatry.write_report(folder)
    assert tables.items() <= contents(folder).items()
    assert tables.items() <= contents(run(old / "xor.toml", old / "kept").folder).items()


class Killed(BaseException):
    pass


@pytest.mark.slow
def test_killed_at_any_write_of_a_migration_a_folder_opens_and_ends_as_a_fresh_one(
    tmp_path, monkeypatch
):
    changes, writes = {"generations": 6}, []

    def write(_):
        writes.append(1)
        if len(writes) == fatal:
            raise Killed

    monkeypatch.setattr(os, "fsync", write)
    fatal, old = 0, kept_project("format-1-optimisers", tmp_path)
    earlier = animatry.load(old / "kept/xor").champions
    fresh = run(old / "xor.toml", tmp_path / "fresh", changes)
    writes.clear()
    run(old / "xor.toml", old / "kept", changes)
    for step in range(1, len(writes) + 1):
        old, fatal = kept_project("format-1-optimisers", tmp_path / str(step)), step
        writes.clear()
        with pytest.raises(Killed):
            run(old / "xor.toml", old / "kept", changes)
        between = animatry.load(old / "kept/xor")
        later = between.settings(between.conditions[0])["generations"] == 6
        pd.testing.assert_frame_equal(between.champions, fresh.champions if later else earlier)
        assert between.champion() in list(between.networks().networks)
        ended = run(old / "xor.toml", old / "kept", changes).folder
        for pattern in "tables/*.csv", "runs/*/champion.json":
            assert contents(ended, pattern) == contents(fresh.folder, pattern)
