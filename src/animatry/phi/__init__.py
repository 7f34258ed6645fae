"""Exact integrated information, from a transition probability matrix or from a recording."""

from animatry.budget import OverBudget
from animatry.phi._actual import actual
from animatry.phi._actual.account import Account
from animatry.phi._actual.batches import Accounts, accounts
from animatry.phi._actual.candidate import CandidateLink
from animatry.phi._actual.chain import CausalChain, ChainStep, HiddenRatio, causal_chain
from animatry.phi._actual.irreducibility import Irreducibility
from animatry.phi._actual.links import Link
from animatry.phi._actual.nexus import Nexus, Subtransition, nexus
from animatry.phi._actual.transition import ImpossibleTransition
from animatry.phi._iit3 import iit3
from animatry.phi._iit3.inspection import Concept
from animatry.phi._iit3.result import IIT3Result
from animatry.phi._iit3.severed import Cut, IIT3Cut
from animatry.phi._iit4 import iit4
from animatry.phi._iit4.cuts import Block, IIT4Cut
from animatry.phi._iit4.listing import Face, Relation, Relations
from animatry.phi._iit4.result import IIT4Result, Tie
from animatry.phi._macro.batches import grain_batch
from animatry.phi._macro.cut_search import DependentUnits
from animatry.phi._macro.effectiveness import EffectiveInformation
from animatry.phi._macro.grains import Box, Grain, Group, IntrinsicUnit
from animatry.phi._macro.information import effective_information
from animatry.phi._macro.integration import MacroResult, macro
from animatry.phi._macro.intrinsic import IntrinsicResult, intrinsic
from animatry.phi._macro.ranking import BestGrain
from animatry.phi._macro.search import best_grain
from animatry.phi.batches import batch
from animatry.phi.circuits import tpm_from_gates, tpm_from_weights
from animatry.phi.complexes import complexes, major_complex
from animatry.phi.costs import cost
from animatry.phi.files import LoadedTPM, read_cm, read_tpm
from animatry.phi.inspection import Inspection, Part, Partitioned, Repertoire
from animatry.phi.inspectors import inspect
from animatry.phi.recordings.averages import TimeAverage, time_average
from animatry.phi.recordings.estimate import estimate
from animatry.phi.recordings.groups import GroupResults
from animatry.phi.recordings.inference import from_recording
from animatry.phi.recordings.result import RecordingResult
from animatry.phi.recordings.surrogates import surrogate
from animatry.phi.recordings.transitions import Estimate
from animatry.phi.states import AllStates, all_states
from animatry.phi.substrate import Distinction, UnreachableState
from animatry.phi.surveys.result import Survey
from animatry.phi.surveys.sweep import survey
from animatry.phi.ties import PhiRange
from animatry.phi.tpms import as_tpm, independence_loss
from animatry.signals.recording import Recording
from animatry.signals.sources import read_recording

__all__ = [
    "Account",
    "Accounts",
    "AllStates",
    "BestGrain",
    "Block",
    "Box",
    "CandidateLink",
    "CausalChain",
    "ChainStep",
    "Concept",
    "Cut",
    "DependentUnits",
    "Distinction",
    "EffectiveInformation",
    "Estimate",
    "Face",
    "Grain",
    "Group",
    "GroupResults",
    "HiddenRatio",
    "IIT3Cut",
    "IIT3Result",
    "IIT4Cut",
    "IIT4Result",
    "ImpossibleTransition",
    "Inspection",
    "IntrinsicResult",
    "IntrinsicUnit",
    "Irreducibility",
    "Link",
    "LoadedTPM",
    "MacroResult",
    "Nexus",
    "OverBudget",
    "Part",
    "Partitioned",
    "PhiRange",
    "Recording",
    "RecordingResult",
    "Relation",
    "Relations",
    "Repertoire",
    "Subtransition",
    "Survey",
    "Tie",
    "TimeAverage",
    "UnreachableState",
    "accounts",
    "actual",
    "all_states",
    "as_tpm",
    "batch",
    "best_grain",
    "causal_chain",
    "complexes",
    "cost",
    "effective_information",
    "estimate",
    "from_recording",
    "grain_batch",
    "iit3",
    "iit4",
    "independence_loss",
    "inspect",
    "intrinsic",
    "macro",
    "major_complex",
    "nexus",
    "read_cm",
    "read_recording",
    "read_tpm",
    "surrogate",
    "survey",
    "time_average",
    "tpm_from_gates",
    "tpm_from_weights",
]
