"""From settings, through runs that resume and extend, to a results folder."""

from animatry.experiment.experiment import Experiment
from animatry.experiment.faults import SettingsError

__all__ = ["Experiment", "SettingsError"]
