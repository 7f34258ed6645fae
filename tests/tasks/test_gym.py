import sys
from contextlib import ExitStack

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import animatry
from animatry import Experiment, Network, evaluate
from animatry.tasks import Gym, Poles, Reaching, Vehicle, Xor
from animatry.tasks.environment import TaskEnv
from tests.conftest import run


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("task", [Reaching(sensor_noise=1), Vehicle(), Poles(), Xor()])
def test_our_tasks_pass_gymnasiums_checker(task):
    check_env(TaskEnv(task), skip_render_check=True)


@pytest.mark.parametrize(
    ("task", "score", "sign"), [(Vehicle(), "mse", -1), (Poles(), "balanced", 1)]
)
def test_rewards_sum_to_the_engines_fitness(task, score, sign):
    network = Network.build(len(task.inputs), len(task.outputs), bias=0.3)
    env, total, over = TaskEnv(task), 0.0, False
    observation, _ = env.reset(seed=0)
    while not over:
        observation, reward, ended, timed_out, _ = env.step(network.run([observation])[0])
        total, over = total + reward, ended or timed_out
    assert ended == isinstance(task, Poles)
    assert total == pytest.approx(sign * evaluate(task, network)[score].mean(), rel=1e-4)


@pytest.mark.slow
def test_cart_pole_is_solved(tmp_path):
    settings = {"runs": 1, "generations": 30, "episodes": 3, "stop_at": 500}
    settings |= {"validation_episodes": 5, "test_episodes": 100}
    experiment = Experiment(task=Gym(id="CartPole-v1"), optimiser={"population": 40}, **settings)
    results = animatry.run(experiment, tmp_path, workers=1, progress=False)
    assert results.champions["reward"].item() >= 475  # Gymnasium's own mark
    assert results.replays()[-1].films[0].activity.shape[0] > 100


def test_outputs_span_a_box_of_actions():
    env = gymnasium.make("Pendulum-v1")
    seed = int(animatry.engine.draw(Gym(id="Pendulum-v1"), 1).start[0, 0])
    env.reset(seed=seed)
    expected = sum(env.step(np.float32([1.0]))[1] for _ in range(200))
    half_right = Network.build(3, 1, bias=0.5, activation="linear")  # of torques from -2 to 2
    assert evaluate(Gym(id="Pendulum-v1"), half_right, episodes=1)["reward"] == pytest.approx(
        expected
    )


def test_an_unknown_id_is_named():
    with pytest.raises(ValueError, match="CartPole"):
        Experiment(task={"name": "gym", "id": "CartPol-v1"})


@pytest.mark.parametrize("name", ["FrozenLake-v1", "Blackjack-v1"])
def test_environments_with_discrete_observations_run(name):
    task = Gym(id=name)
    network = Network.build(len(task.inputs), len(task.outputs))
    assert (evaluate(task, network, episodes=2)["length"] >= 1).all()


@pytest.fixture
def registry():
    """What a test registers is gone after it."""
    before = dict(gymnasium.registry)
    yield
    gymnasium.registry.clear()
    gymnasium.registry.update(before)


def test_a_task_is_made_by_its_id(registry):
    gymnasium.register("Poles-v0", TaskEnv, kwargs={"task": Poles()})
    env = gymnasium.make("Poles-v0", render_mode=None)
    assert env.reset(seed=0)[0] in env.observation_space
    assert gymnasium.make_vec("Poles-v0", 2).reset(seed=0)[0].shape[0] == 2
    with pytest.raises(ValueError, match="no render_mode 'human'"):
        TaskEnv(Poles(), render_mode="human")


def test_infinite_observations_are_bounded_and_nan_is_named(registry):
    class Blinding(gymnasium.Env):
        observation_space = gymnasium.spaces.Box(-np.inf, np.inf, (2,))
        action_space = gymnasium.spaces.Box(-1, 1, (1,))

        def __init__(self, light):
            self.seen = np.full(2, light, np.float32)

        def reset(self, seed=None, options=None):
            return self.seen, {}

        def step(self, action):
            return self.seen, action, True, False, {}

    gymnasium.register("Blinding-v0", Blinding)
    balanced = Network.build(2, 1, [(0, 2, 1.0), (1, 2, -1.0)])
    task = Gym(id="Blinding-v0", options={"light": np.inf})
    assert evaluate(task, balanced, episodes=1)["reward"] == 0
    with pytest.raises(ValueError, match="observed NaN at step 0"):
        evaluate(task.replace(options={"light": np.nan}), balanced, episodes=1)


OWN = """
import gymnasium
import numpy as np
from gymnasium.envs.registration import WrapperSpec

from animatry.tasks import Gym


class Dial(gymnasium.Env):
    observation_space = action_space = gymnasium.spaces.Box(-1, 1, (1,))

    def __init__(self, pay):
        self.pay = pay["base"] + pay.get("bonus", 0)

    def reset(self, seed=None, options=None):
        return np.ones(1, np.float32), {}

    def step(self, action):
        return np.ones(1, np.float32), self.pay, False, False, {}


class Doubled(gymnasium.RewardWrapper):
    def reward(self, reward):
        return 2 * reward


doubled = WrapperSpec("Doubled", f"{__name__}:Doubled", {})
entry = f"{__name__}:Dial"
gymnasium.register("Dial-v0", entry, max_episode_steps=5, additional_wrappers=(doubled,))


class Mine(Gym):
    id: str = "Dial-v0"
"""
SETTINGS = """
runs = 2
generations = 2
episodes = 1
optimiser.population = 4
task.name = "task.py"
task.options.pay.base = 1
grid.task.options.pay.bonus = [0, 2]
"""


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*Overriding environment")
@pytest.mark.parametrize("where", ["workers", "dask"])
def test_an_environment_of_ones_own_travels_with_its_options(tmp_path, registry, where):
    (tmp_path / "task.py").write_text(OWN)
    (tmp_path / "experiment.toml").write_text(SETTINGS)
    with ExitStack() as stack:
        options = {"workers": 2}
        if where == "dask":
            from distributed import Client

            local = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
            options = {"scheduler": stack.enter_context(Client(host="127.0.0.1", **local))}
        results = run(tmp_path / "experiment.toml", tmp_path / "out", **options)
    assert results.champions["reward"].tolist() == [10, 10, 30, 30]
    champion, changes = results.champion("bonus=2", 0), {"task.options.pay.base": 2}
    scores = animatry.replay(champion, tmp_path / "a.gif", tmp_path / "task.py", settings=changes)
    assert scores["reward"] == 40


def test_a_champion_replays_but_its_file_never_imports_a_module(tmp_path, monkeypatch):
    def replay(saved, *task, **settings):
        network = Network.build(4, 2).replace(about={"task": {"name": "gym", **saved}})
        return animatry.replay(network, tmp_path / "a.gif", *task, settings=settings)

    assert replay({"id": "CartPole-v1", "options": {"max_episode_steps": 3}})["length"] == 3
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "bystander.py").write_text("")
    named = "bystander:CartPole-v1"
    for saved in {"id": named}, {"options": {"inner": {"env_id": named}}}, {"options.id": named}:
        for task in (), ("gym",):
            with pytest.raises(ValueError, match="may import a module"):
                replay(saved, *task)
    assert "bystander" not in sys.modules
    assert replay({"id": named, "steps": 2}, id=named)["length"] == 2
    del sys.modules["bystander"]
