"""MNE's objects, and files that other libraries write, give the samples that they hold."""

import sys
import tracemalloc

import edfio
import mne
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat

from animatry import phi
from animatry.signals.sources import as_recording

mne.set_log_level("error")

NAMES = ["Fz", "Cz", "Pz", "EOG", "STI"]
VOLTS = np.random.default_rng(0).normal(size=(5, 1000)) * [[1e-5]] * (np.arange(5) < 4)[:, None]


@pytest.fixture
def raw():
    info = mne.create_info(NAMES, 100.0, ["eeg"] * 3 + ["eog", "stim"])
    return mne.io.RawArray(VOLTS.copy(), info, first_samp=700)


def epochs_of(raw, **options):
    events = np.c_[700 + 100 * np.arange(1, 9), [0] * 8, [1, 2] * 4]
    return mne.Epochs(raw, events, {"rest": 1, "task": 2}, -0.1, 0.49, baseline=None, **options)


def lengths(recording):
    return [len(trial) for trial in recording.trials]


def test_bad_channels_and_other_kinds_are_left_out_and_listed(raw):
    raw.info["bads"] = ["Cz"]
    recording = as_recording(raw)
    assert (recording.labels, recording.rate) == (("Fz", "Pz"), 100)
    assert recording.roles == {"Cz": "bad", "EOG": "eog", "STI": "stim"}
    np.testing.assert_array_equal(recording.trials[0], VOLTS[[0, 2]].T)
    assert as_recording(raw, ["EOG", 2]).labels == ("EOG", "Pz")
    with pytest.raises(ValueError, match="Cz is marked as bad"):
        as_recording(raw, ["Fz", "Cz"])


def test_channels_of_no_stated_kind_are_taken():
    assert len(as_recording(mne.io.RawArray(VOLTS[:2], mne.create_info(2, 100.0))).labels) == 2


@pytest.mark.parametrize("date", [None, 1e9])
def test_no_transition_crosses_a_bad_stretch_or_a_join(raw, date):
    raw.set_meas_date(date)
    texts = ["bad blink", "BAD_muscle", "stimulus", "boundary", "EDGE"]
    raw.set_annotations(mne.Annotations([1, 1.2, 3, 4.995, 8], [0.5, 0.8, 1, 2, 0], texts))
    recording = as_recording(raw)
    assert lengths(recording) == [100, 300, 300, 200]
    np.testing.assert_array_equal(recording.trials[2], VOLTS[:3, 500:800].T)
    assert len(phi.estimate(raw, lag="20 ms").transitions) == 900 - 4 * 2


def test_recordings_that_mne_joined_stay_apart(raw):
    assert lengths(as_recording([raw, raw])) == [1000, 1000]
    assert lengths(as_recording(mne.concatenate_raws([raw.copy(), raw]))) == [1000, 1000]
    with pytest.raises(ValueError, match="resample them"):
        as_recording([raw, mne.io.RawArray(VOLTS[:3], mne.create_info(NAMES[:3], 50.0, "eeg"))])


def test_annotations_are_conditions_on_request(raw):
    raw.set_annotations(mne.Annotations([0, 2, 3, 5], [2, 2, 0.5, 4], ["N2", "N2", "BAD", "REM"]))
    groups = as_recording(raw, roles={"annotations": "condition"}).groups()
    assert {name: lengths(own) for name, own in groups.items()} == {
        "condition N2": [300, 50],
        "condition REM": [400],
    }


@pytest.mark.parametrize("preload", [False, True])
def test_epochs_have_their_events_as_conditions(raw, preload):
    raw.set_annotations(mne.Annotations([2.1, 5.195], [0.1, 0], ["BAD", "boundary"]))
    metadata = pd.DataFrame({"subject": [7] * 8, "delay": range(8)})
    recording = as_recording(epochs_of(raw, preload=preload, metadata=metadata))
    assert recording.factors == {
        "condition": ("rest", "rest", "task", "rest", "task", "rest", "task"),
        "subject": ("7",) * 7,
    }
    np.testing.assert_array_equal(recording.trials[1], VOLTS[:3, 290:350].T)
    assert np.flatnonzero(np.isnan(np.vstack(recording.trials)[:, 0])).tolist() == [3 * 60 + 30]


def test_epochs_give_the_result_of_their_array(raw):
    epochs = epochs_of(raw)
    results = phi.from_recording(epochs, lag="20 ms", measure="iit4", resamples=0)
    array = epochs["task"].get_data("eeg")
    alone = phi.from_recording(
        array, axes="trial,channel,sample", lag=2, measure="iit4", resamples=0
    )
    assert results["condition task"].phi == alone.phi
    assert "at lag 2 (20 ms)" in str(results["condition task"])
    with pytest.raises(ValueError, match="Raw or Epochs"):
        as_recording(epochs.average())


@pytest.mark.filterwarnings("ignore:Invalid tag")
@pytest.mark.parametrize("name", ["a.edf", "a.BDF", "a.fif", "a.fif.gz", "a.set", "a.vhdr"])
def test_continuous_files(raw, tmp_path, name):
    raw = mne.io.RawArray(VOLTS[:3], raw.pick("eeg").info)
    raw.set_annotations(mne.Annotations([2], [1], ["BAD_blink"]))
    path = tmp_path / name.lower()
    raw.save(path) if ".fif" in name else raw.export(path)
    path = path.rename(tmp_path / name)
    recording = phi.read_recording(path, channels=["Pz", "Fz"])
    assert (recording.labels, recording.rate) == (("Pz", "Fz"), 100)
    assert lengths(recording) == [200, 700]
    np.testing.assert_allclose(recording.trials[1], VOLTS[[2, 0], 300:].T, atol=2e-9)
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(ValueError, match=name):
        phi.read_recording(path)


@pytest.mark.parametrize("name", ["a.fif", "a.set"])
def test_files_of_epochs(raw, tmp_path, name):
    epochs = epochs_of(raw, preload=True, picks="eeg")
    epochs.save(tmp_path / name) if ".fif" in name else epochs.export(tmp_path / name)
    recording = phi.read_recording(tmp_path / name)
    assert recording.factors == {"condition": ("rest", "task") * 4}
    np.testing.assert_allclose(recording.trials, epochs.get_data().swapaxes(1, 2), atol=1e-11)


def test_an_edf_file_with_a_pause_is_refused(raw, tmp_path):
    path = tmp_path / "a.edf"
    raw.pick("eeg").set_annotations(mne.Annotations([1], [0], ["start"])).export(path)
    path.write_bytes(content := path.read_bytes().replace(b"EDF+C", b"EDF+D"))
    assert lengths(phi.read_recording(path)) == [1000]
    path.write_bytes(content.replace(b"+9\x14\x14\0\0", b"+19\x14\x14\0"))
    with pytest.raises(ValueError, match="has pauses"):
        phi.read_recording(path)


def test_a_file_takes_little_more_memory_than_its_samples(tmp_path):
    volts = np.random.default_rng(0).normal(size=(32, 30_000))
    mne.io.RawArray(volts, mne.create_info(32, 1000.0, "eeg")).save(tmp_path / "a_raw.fif")
    tracemalloc.start()
    phi.read_recording(tmp_path / "a_raw.fif")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.5 * volts.nbytes


def test_without_the_extra_the_message_names_it(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "mne", None)
    with pytest.raises(ValueError, match=r"animatry\[eeg\]"):
        phi.read_recording(tmp_path / "a.edf")
    assert as_recording(VOLTS.T).labels


def cells(*items):
    return np.fromiter(items, object)


@pytest.mark.parametrize(
    ("variables", "axes"),
    [
        ({"data": VOLTS.T, "fs": 250.0, "subject": np.repeat([1.0, 2.0], 500), "note": "hi"}, None),
        ({"x": VOLTS[:1], "cfg": {"a": 1.0}}, "channel,sample"),
        ({"data": VOLTS.reshape(5, 100, 10)}, "channel,sample,trial"),
        ({"data": cells(VOLTS.T[:50], VOLTS.T), "condition": cells("rest", "task")}, None),
        ({"data": cells(VOLTS.T)}, None),
    ],
)
def test_mat_files_of_either_version_agree(tmp_path, variables, axes):
    hdf5storage = pytest.importorskip("hdf5storage", reason="h5py has no wheel for Python 3.15")
    savemat(tmp_path / "old.mat", variables)
    hdf5storage.savemat(str(tmp_path / "new.mat"), variables, store_python_metadata=False)
    variable = "x" if "x" in variables else None
    old, new = (
        phi.read_recording(tmp_path / name, axes=axes, variable=variable)
        for name in ("old.mat", "new.mat")
    )
    assert (new.factors, new.rate) == (old.factors, variables.get("fs"))
    assert lengths(new) == lengths(old)
    np.testing.assert_array_equal(np.vstack(new.trials), np.vstack(old.trials))


def test_an_edf_channel_keeps_its_own_rate(tmp_path):
    rates = {"ECG chest": 400, "EEG Fz": 100, "EEG Cz": 100, "Resp nose": 10}
    rng, path = np.random.default_rng(0), tmp_path / "night.edf"
    signals = [edfio.EdfSignal(rng.normal(size=5 * r), r, label=name) for name, r in rates.items()]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(4, 1, "BAD_move")]).write(path)
    for channels, order in (None, [1, 2]), ([2, 1], [2, 1]), (["Fz"], [1]):
        found = phi.read_recording(path, channels=channels)
        assert found.rate == 100
        np.testing.assert_allclose(found.trials[0].T, [signals[n].data[:400] for n in order])
    assert phi.read_recording(path).roles == {"chest": "ecg", "nose": "resp"}
    with pytest.raises(ValueError, match="Fz at 100 Hz, nose at 10 Hz"):
        phi.read_recording(path, channels=["Fz", "nose"])
