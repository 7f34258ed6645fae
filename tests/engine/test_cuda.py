"""All of the CUDA path that can be checked without a GPU."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from typer.testing import CliRunner

from animatry import Task, evaluate
from animatry.brains import Markov, Plastic
from animatry.cli import app
from animatry.engine.backends import cuda
from animatry.engine.evaluation import require_supported
from animatry.lanes.vector import Instructions
from animatry.tasks import Blocks, Maze, Poles, Reaching, Vehicle
from tests.brains.own import Leaky, Listen
from tests.conftest import contents, run, slow
from tests.engine.test_rollout import Everything, networks
from tests.engine.test_sums import Readings
from tests.engine.test_worlds import Chase, Forage


class OnDevice(np.ndarray):
    def copy_to_host(self):
        return np.array(self)


# Device memory starts as anything.
MEMORY = SimpleNamespace(
    to_device=np.array, device_array=lambda size, dtype: np.full(size, np.nan, dtype).view(OnDevice)
)


@cache
def emulator(design, scratch):
    """The kernel's own routine, with its threads run in turn on the CPU."""
    instructions = Instructions(np.float32, 1)
    run_thread = cuda.thread_routine(design, instructions, scratch)
    pointer, pointers = instructions.pointer, instructions.pointers

    @numba.njit(nogil=True)
    def launch(blocks, batch, written, pool):
        local, episode = np.empty(min(scratch, cuda.MOST_LOCAL), np.float32), np.empty(1, np.int32)
        for block in range(min(blocks, len(batch[0]))):
            for thread in range(cuda.THREADS):
                local[:] = np.nan
                scratches = pointer(pool), pointer(local), pointer(episode)
                run_thread(
                    block,
                    thread,
                    pointers(batch),
                    pointer(written),
                    scratches[0],
                    scratches[1],
                    scratches[2],
                )

    return launch


@pytest.fixture
def launches(monkeypatch):
    """Stands in for the GPU, and lists how many jobs each launch held."""
    sizes = []

    class Kernel(tuple):
        def __getitem__(self, grid):
            def launch(owners, starts, integers, reals, written, pool):
                assert pool.size <= cuda.MOST_POOLED
                batch = owners, starts, integers, reals
                emulator(*self)(grid[0], batch, np.asarray(written), np.asarray(pool))
                sizes.append(len(starts))

            return launch

    monkeypatch.setattr(cuda, "require_gpu", lambda: None)
    monkeypatch.setattr(cuda, "_driver", lambda: MEMORY)
    monkeypatch.setattr(cuda, "_compiled", lambda *key: Kernel(key))
    return sizes


@pytest.mark.parametrize("kind", [Everything, slow(Reaching)])
def test_packed_jobs_at_width_one_give_the_cpus_bits(launches, kind):
    def scores(seed, device):
        task = kind(steps=600 + 10 * seed)
        members = networks(2 + seed, len(task.inputs), len(task.outputs), seed)
        return evaluate(task, members, episodes=100 - seed, seed=seed, workers=1, device=device)

    with ThreadPoolExecutor(5) as pool:
        together = list(pool.map(scores, range(5), ["cuda"] * 5))
    assert sum(launches) == 5 > len(launches)
    np.testing.assert_equal(together, [scores(seed, "cpu") for seed in range(5)])


NEW = {
    "arrays": (Forage(), Leaky().random(5, 2, 3)),
    "clones": (Chase(), networks(3, 2, 2)),
    "gates": (Listen(), Markov(gates="probabilistic", length=3000).random(2, 2, 3)),
}


@pytest.mark.slow
@pytest.mark.parametrize("case", ["arrays", "clones"])
def test_brains_arrays_and_clones_give_the_cpus_bits(launches, case):
    on_gpu = evaluate(*NEW[case], episodes=20, device="cuda")
    assert launches
    np.testing.assert_equal(on_gpu, evaluate(*NEW[case], episodes=20))


def test_a_state_too_large_for_a_thread_is_refused_before_the_run():
    with pytest.raises(ValueError, match=r"its arrays, delay lines .* use the CPU"):
        require_supported(Listen(), "float32", "cuda", Plastic(hidden=200))


@pytest.mark.slow
def test_an_experiment_shares_launches_and_its_folder_keeps_to_its_device(
    launches, project, tmp_path
):
    folder = run(project, tmp_path / "cuda", {"device": "cuda"}).folder
    assert max(launches) > 1
    assert contents(folder) == contents(run(project, tmp_path / "cpu").folder)
    with pytest.raises(ValueError, match="device was 'cuda', and is now 'cpu'"):
        run(project, tmp_path / "cuda")


class Echo(Task):
    """Its delay line is too long for local memory."""

    inputs, outputs = ("heard",), ("said",)
    steps: int = 1600

    def start(self, rng, episodes):
        return {"voice": rng.normal(size=episodes), "total": 0.0}

    def sense(self, s):
        return (s.delayed(s.voice, 1500),)

    def act(self, s, outputs):
        s.voice, s.total = outputs[0] + s.normal(), s.total + outputs[0]

    def score(self, s):
        return {"total": s.total}


@pytest.mark.slow
def test_long_delay_lines_take_turns_in_a_bounded_pool(launches, monkeypatch):
    monkeypatch.setattr(cuda, "MOST_POOLED", 2 * 2048 * cuda.THREADS)  # two blocks
    members = networks(6, 1, 1, 0)
    on_gpu = evaluate(Echo(), members, episodes=100, device="cuda")
    assert len(launches) == 3
    np.testing.assert_equal(on_gpu, evaluate(Echo(), members, episodes=100))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "case",
    [
        Vehicle(),
        *map(slow, [Reaching(sensor_noise=1), Poles(), Maze(), Blocks(), Echo(), Readings(), *NEW]),
    ],
    ids=lambda case: case if isinstance(case, str) else type(case).__name__,
)
def test_the_launched_ptx_has_no_float64_no_loose_rounding_and_little_local_memory(
    case, monkeypatch
):
    pytest.importorskip("numba_cuda", reason="the `cuda` extra is not installed")
    from numba.cuda import codegen, dispatcher

    class Linked(Exception):
        """Ends the launch at the point where the driver would take the code."""

    class Linker:
        def __init__(self, lto, **options):
            self.lto = lto

        def add_ptx(self, ptx):
            raise Linked(ptx.decode())

    hopper = SimpleNamespace(compute_capability=(9, 0), id=0)
    monkeypatch.setattr("numba.cuda.get_current_device", lambda: hopper)
    monkeypatch.setattr(dispatcher, "get_current_device", lambda: hopper)
    monkeypatch.setattr(dispatcher.CUDADispatcher, "enable_caching", lambda self: None)
    monkeypatch.setattr(codegen.devices, "get_context", lambda: SimpleNamespace(device=hopper))
    monkeypatch.setattr(codegen.driver, "_Linker", Linker)
    monkeypatch.setattr("numba.cuda.decorators._have_nvjitlink", lambda: True)
    monkeypatch.setattr(cuda, "require_gpu", lambda: None)
    monkeypatch.setattr(cuda, "_driver", lambda: MEMORY)
    monkeypatch.setattr(cuda, "_compiled", cuda._compiled.__wrapped__)
    if isinstance(case, str):
        work = NEW[case]
    else:
        work = case, networks(2, len(case.inputs), len(case.outputs), 0)
    with pytest.raises(Linked) as linked:
        evaluate(*work, device="cuda")
    (ptx,) = linked.value.args
    assert "fma.rn.f32" in ptx
    assert ".f64" not in ptx
    # NVIDIA's fmod, which huge quotients call, is exact though its own steps are not.
    ours = re.sub(r"(?s)lanes_far_remainder\w*\([^;]*?\n\{.*?\n\}", "", ptx)
    assert not re.search(r"\.approx|\.ftz|mul\.f32", ours)
    assert "fma.rn.f32" in ours
    local = sum(map(int, re.findall(r"__local_depot\d+\[(\d+)\]", ptx)))
    assert local * 2048 * 132 < 1.2e9  # what an H100 reserves


def test_without_a_gpu_there_is_one_clear_message(tmp_path):
    try:
        cuda.require_gpu()
    except ValueError:
        result = CliRunner().invoke(
            app, ["reproduce", "--device", "cuda", "--out", str(tmp_path / "out")]
        )
        assert result.exit_code == 1
        assert re.fullmatch(r"Error: .*CUDA (needs|finds no) .*\n", result.output)
        assert not (tmp_path / "out").exists()
    else:
        pytest.skip("there is a GPU")
