"""Gymnasium's environments as tasks. They run at Gymnasium's speed, not on lanes."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
from pydantic import Field

from animatry.brains.network.activations import CEILING
from animatry.engine.backends.external import ExternalTask, Play, Policy


class _Registration(NamedTuple):
    """What an id stands for. It holds classes in place of their names, so that it can travel to
    a worker that has never run the code that registered them."""

    spec: Any
    wrappers: list[Callable[..., Any]]
    inputs: int
    outputs: int


class Gym(ExternalTask):
    """Any Gymnasium environment whose observations and actions have a fixed size.

    For continuous actions, the outputs span the bounds of the environment's Box. Among discrete
    actions, the greatest output wins. The score `reward` is the episode's summed reward, and
    `length` is its number of steps.
    """

    fitness = "reward"
    results_version = 2

    id: str = "CartPole-v1"
    """The environment's name, as `gymnasium.make` takes it."""
    options: dict[str, Any] = Field(default_factory=dict)
    """Further keywords for `gymnasium.make`."""
    steps: int = Field(10_000, ge=1, le=10_000_000)
    """The most steps in an episode, if the environment has not ended it."""

    @property
    def inputs(self) -> list[str]:  # type: ignore[override]
        return [f"observation {i}" for i in range(self._registration.inputs)]

    @property
    def outputs(self) -> list[str]:  # type: ignore[override]
        return [f"action {i}" for i in range(self._registration.outputs)]

    @cached_property
    def _registration(self) -> _Registration:
        try:
            from gymnasium.envs.registration import load_env_creator, spec
        except ImportError:
            raise ValueError("this task needs Gymnasium: install animatry's `gym` extra") from None
        from animatry.tasks.spaces import inputs_for, outputs_for

        with self._make(self.id) as env:
            sizes = inputs_for(env.observation_space).size, outputs_for(env.action_space).size
            found = spec(env.unwrapped.spec.id)
        entry = found.entry_point
        creator: Any = load_env_creator(entry) if isinstance(entry, str) else entry
        wrappers: list[Callable[..., Any]] = [
            partial(load_env_creator(wrapper.entry_point), **wrapper.kwargs or {})
            for wrapper in found.additional_wrappers
        ]
        bare = replace(found, entry_point=creator, vector_entry_point=None, additional_wrappers=())
        return _Registration(bare, wrappers, *sizes)

    def borrowed_code(self) -> list[object]:
        spec, wrappers, *_ = self._registration
        return [spec.entry_point, spec.kwargs, spec.max_episode_steps, wrappers]

    def __getstate__(self) -> dict[Any, Any]:
        _ = self._registration  # looked up here, where the id is known
        return super().__getstate__()

    def _make(self, id_or_spec: Any) -> Any:
        import gymnasium

        try:
            return gymnasium.make(id_or_spec, **{"disable_env_checker": True} | self.options)
        except gymnasium.error.Error as error:
            raise ValueError(str(error)) from None

    @contextmanager
    def world(self) -> Iterator[Play]:
        from animatry.tasks.spaces import inputs_for, outputs_for

        env = self._make(self._registration.spec)
        # As in `gymnasium.make`, those that the environment gave itself are not added again.
        for wrapper in self._registration.wrappers[len(env.spec.additional_wrappers) :]:
            env = wrapper(env=env)
        sense, act = inputs_for(env.observation_space), outputs_for(env.action_space)

        def play(policy: Policy, seed: int) -> dict[str, float]:
            (observation, _), total, length, ended = env.reset(seed=seed), 0.0, 0, False
            while not ended and length < self.steps:
                inputs = sense.convert(observation)
                if not abs(inputs).max() <= CEILING:
                    if np.isnan(inputs).any():
                        raise ValueError(f"{self.id} observed NaN at step {length}: {observation}")
                    inputs = inputs.clip(-CEILING, CEILING)  # as neurons are, or ∞ − ∞ is NaN
                observation, reward, failed, timed_out, _ = env.step(act.convert(policy(inputs)))
                total, length = total + np.asarray(reward).item(), length + 1
                ended = failed or timed_out
            return {"reward": total, "length": length}

        with env:
            yield play
