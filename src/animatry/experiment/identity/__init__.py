"""What a condition is known by, so that a results folder never mixes two experiments."""

from animatry.experiment.identity.files import DataFiles
from animatry.experiment.identity.fingerprint import Fingerprint, digest, is_users, placeless
from animatry.experiment.identity.record import FOUNDERS, Identity

__all__ = ["FOUNDERS", "DataFiles", "Fingerprint", "Identity", "digest", "is_users", "placeless"]
