import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import animatry
from animatry import Experiment, Network, evaluate
from animatry.tasks import Gym, Poles, Reaching, Vehicle, Xor
from animatry.tasks.environment import TaskEnv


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


def test_cart_pole_is_solved(tmp_path):
    settings = {"runs": 1, "generations": 30, "episodes": 3, "stop_at": 500}
    settings |= {"validation_episodes": 5, "test_episodes": 100}
    experiment = Experiment(task=Gym(id="CartPole-v1"), optimiser={"population": 40}, **settings)
    results = animatry.run(experiment, tmp_path, workers=1, progress=False)
    assert results.champions["reward"].item() >= 475  # Gymnasium's own mark
    assert results.replays()[-1].films[0].activity.shape[0] > 100


def test_outputs_span_a_box_of_actions():
    import gymnasium

    env = gymnasium.make("Pendulum-v1")
    seed = int(animatry.engine.draw(Gym(id="Pendulum-v1"), 1).start[0, 0])
    env.reset(seed=seed)
    expected = sum(env.step(np.float32([1.0]))[1] for _ in range(200))
    half_right = Network.build(3, 1, bias=0.5, activation="linear")  # of torques from -2 to 2
    assert evaluate(Gym(id="Pendulum-v1"), half_right, episodes=1)["reward"] == pytest.approx(
        expected
    )


@pytest.mark.parametrize(
    ("name", "cause"), [("FrozenLake-v1", "flat Box"), ("CartPol-v1", "CartPole")]
)
def test_what_cannot_be_evolved_on_is_named(name, cause):
    with pytest.raises(ValueError, match=cause):
        Experiment(task={"name": "gym", "id": name})
