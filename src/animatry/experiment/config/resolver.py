"""From the flat settings of a condition to its parts, tried together."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from animatry import memory
from animatry.brains import Brain, Phenotype
from animatry.brains.controllers import AnyController, read_controller
from animatry.engine import Scores, Task
from animatry.engine.checks import rehearse
from animatry.engine.evaluation import MOST_PAIRS, require_supported
from animatry.evolution import (
    OPTIMISERS,
    SELECTIONS,
    ByFitness,
    Controller,
    Selection,
    default_optimiser,
)
from animatry.experiment.condition import Condition, specimen
from animatry.experiment.config.criteria import with_criteria, with_defaults
from animatry.experiment.config.document import Flat, section
from animatry.experiment.config.faults import Faults
from animatry.experiment.config.identification import identified
from animatry.experiment.config.parts import FAMILIES, Parts, is_built_in
from animatry.experiment.config.rehearsal import forget, rehearse_optimiser, require_stateless
from animatry.experiment.config.sources import portable
from animatry.experiment.protocol import Header, Protocol
from animatry.measures import Measure

_DEFINITIONS = tuple(Protocol().definitions)


class Resolver:
    """Builds conditions, charging what is wrong to `faults`. Files are relative to `folder`."""

    def __init__(self, folder: Path, faults: Faults) -> None:
        self._folder, self._faults = folder, faults
        self.parts = Parts(folder, faults)

    def condition(self, name: str, seed: int, flat: Flat) -> Condition | None:
        faults, parts, before = self._faults, self.parts, self._faults.count
        parts.begin_condition()
        faults.elsewhere |= {f"controller.{field}" for field in Controller.model_fields}
        task = parts.build("task", flat)
        scores = self._rehearsed_task(task) if task else None
        controller, usual = self._controller(flat, task if scores else None)
        optimiser = (
            parts.build("optimiser", flat, usual) if flat.get("optimiser.name", usual) else None
        )
        measures: dict[str, Any] = {
            key: parts.build(f"measures.{key}", flat, key)
            for key in dict.fromkeys(key.partition(".")[0] for key in section(flat, "measures"))
        }
        protocol, rest = self._protocol(flat)
        selection = self._selection(flat, protocol) if protocol else None
        if isinstance(controller, Brain) and not (scores and self._fits(task, controller)):
            controller = None
        brain = controller if isinstance(controller, Brain) else None
        if scores:
            self._rehearse_measures(task, brain, measures)
        with faults.of("device"):
            if task and protocol:
                require_supported(task, protocol.precision, protocol.device, brain)
        if not (scores and all(measures.values())):
            return None

        # The rest is tried even when some settings are faulty, so that all is said at once.
        searchable = bool(optimiser and controller and selection and protocol)
        if not searchable:
            stand_in: Any = OPTIMISERS[default_optimiser(brain)]
            optimiser, selection = stand_in(), ByFitness()
        assert optimiser and selection
        protocol = protocol or faults.build(
            Protocol, {k: rest[k] for k in _DEFINITIONS if k in rest}
        )
        own = task, optimiser, optimiser.shape(controller), selection, protocol or Protocol()
        condition = Condition(name, seed, *own, measures, parts.names, self._folder.resolve())
        if searchable:
            condition = self._begun(condition)
        with faults.of("fitness"):
            condition = with_criteria(with_defaults(condition, scores), scores, parts.trying)
        if faults.count == before:
            self._check_size(condition)
        if faults.count > before:
            return None
        with parts.trying("optimiser"):
            if not is_built_in(optimiser):
                forget(optimiser)
                rehearse_optimiser(condition)
        with faults.of("task"):
            portable(condition := identified(condition, parts.read))
        return condition

    def _controller(self, flat: Flat, task: Task | None) -> tuple[Any, str | None]:
        """The brain or the shape of the networks, and its usual optimiser if that can be told."""
        kind = self.parts.kind("controller", flat.get("controller.name", "network"))
        is_network = kind and issubclass(kind, Controller)
        if task and is_network:
            flat = {"controller.output_activation": task.output_activation} | flat
        controller = self.parts.build("controller", flat, "network")
        if not (task and controller):
            return controller, default_optimiser() if is_network else None
        return controller, default_optimiser(controller, len(task.inputs), len(task.outputs))

    def _protocol(self, flat: Flat) -> tuple[Protocol | None, Flat]:
        """The settings that lie in no table, checked and as they were given."""
        self._faults.elsewhere |= {*Protocol.model_fields, *Header.model_fields}
        rest = {key: x for key, x in flat.items() if key.partition(".")[0] not in FAMILIES}
        for key in rest.keys() - Protocol.model_fields.keys():
            self._faults.unknown(key, [*Header.model_fields, *Protocol.model_fields, *FAMILIES])
            del rest[key]
        return self._faults.build(Protocol, rest), rest

    def _selection(self, flat: Flat, protocol: Protocol) -> Any:
        """Objectives call for `pareto`, unless another is named. A behaviour serves several."""
        objectives, behaviour = protocol.objectives, protocol.behaviour
        if behaviour and not objectives and "selection.name" not in flat:
            using = [f'"{name}"' for name, kind in SELECTIONS.items() if kind.needs_behaviour]
            advice = f'{" or ".join(using)} to select by it, or "fitness" only to record it'
            return self._faults.add("selection", f"a `behaviour` is given, so choose {advice}")
        selection: Selection | None = self.parts.build(
            "selection", flat, "pareto" if objectives else "fitness"
        )
        with self._faults.of("selection"):
            if selection:
                selection.check(len(objectives), len(behaviour))
            return selection
        return None

    def _begun(self, condition: Condition) -> Condition:
        """With its founders, if its search can begin."""
        files = condition.protocol.start_from
        with self._faults.of("start_from" if files else "optimiser"):
            founders = tuple(_founder(condition, self._folder / file) for file in files)
            if not founders:
                condition.check_search()
            else:
                (founded := replace(condition, founders=founders)).search(0)
                return founded
        return condition

    def _check_size(self, condition: Condition) -> None:
        """Refuse numbers of episodes that the task or the machine cannot take."""
        task, protocol, before = condition.task, condition.protocol, self._faults.count
        for key in "episodes", "validation_episodes", "test_episodes":
            count, repeated = getattr(protocol, key), condition.repeats_cases and key != "episodes"
            if task.cases and (count % task.cases if repeated else count != task.cases):
                lists = f"the task lists {task.cases} `cases`, and is run on just those"
                advice = f"Give a multiple of {task.cases}" if repeated else "Leave this out"
                self._faults.add(key, f"{lists}, not on {count}. {advice}")
        if self._faults.count > before:
            return
        with self._faults.of("episodes"):
            advice = "Take fewer episodes or steps, or a smaller population"
            memory.require(condition.bytes_needed, "one run", advice)
            if (pairs := condition.evaluated * (protocol.episodes or 1)) > MOST_PAIRS:
                size = memory.in_words(condition.bytes_needed)
                raise ValueError(
                    f"a generation would be {pairs:,} pairs of a network and an episode, and take "
                    f"about {size} of memory. The limit is {MOST_PAIRS:,} pairs. {advice}"
                )

    def _rehearsed_task(self, task: Task) -> Scores | None:
        """The task's scores at its start, once it has been tried."""
        scores = None
        with self.parts.trying("task"):
            forget(task)
            scores = rehearse(task)
            if not is_built_in(task):
                require_stateless(task, partial(rehearse, task))
        return scores

    def _fits(self, task: Task, brain: Brain) -> bool:
        with self.parts.trying("controller"):
            forget(brain)
            rehearse(task, brain)
            if not is_built_in(brain):
                require_stateless(brain, partial(rehearse, task, brain))
            return True
        return False

    def _rehearse_measures(
        self, task: Task, brain: Brain | None, measures: Mapping[str, Measure | None]
    ) -> None:
        for key, measure in measures.items():
            with self.parts.trying(f"measures.{key}"):
                if measure:
                    forget(measure)
                    measure.check(task)
                    if measure.rehearsed or not is_built_in(measure):
                        take = partial(measure, task, specimen(task, brain), 0)
                        take()
                        require_stateless(measure, take)


def _founder(condition: Condition, path: Path) -> AnyController:
    """A saved controller. Its brain's settings may have changed since, so long as its genes fit."""
    saved, form = read_controller(path), condition.architecture
    was = saved.architecture.name if isinstance(saved, Phenotype) else "network"
    if was != (now := form.name if form else "network"):
        raise ValueError(f"{path.name} holds a {was} controller, but this experiment evolves {now}")
    if not (form and isinstance(saved, Phenotype)):
        return saved
    had = saved.architecture
    if (had.inputs, had.outputs, [*had.shapes.items()]) != (
        form.inputs,
        form.outputs,
        [*form.shapes.items()],
    ):
        raise ValueError(
            f"{path.name} has {had.inputs} inputs, {had.outputs} outputs and the genes "
            f"{dict(had.shapes)}, but this experiment needs {form.inputs}, {form.outputs} and "
            f"{dict(form.shapes)}"
        )
    return replace(saved, architecture=form)
