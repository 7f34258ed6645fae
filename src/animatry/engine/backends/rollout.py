"""The one rollout: any task, any controllers, a block of lanes at a time, on any device.

A lane is one pair of a controller and an episode. The lanes of a block share one plan.
"""

from typing import Any, NamedTuple

from numpy.typing import NDArray

from animatry.brains.network.update import update_for
from animatry.brains.network.writes import FIRST_NEURON, ONE, PLAN_COLUMNS, SHIFT, SLOTS
from animatry.engine.design import Design, Stages
from animatry.lanes.cache import rebind
from animatry.lanes.tails import SETTLE_EVERY
from animatry.lanes.vector import Instructions

Array = NDArray[Any]
UNFINISHED = -1  # in place of `done`, for an episode that its block gave up on
_REVIEW_EVERY = 16  # steps
_RESTART = 64  # what it costs to deal a lane into another block, in steps


class Sizes(NamedTuple):
    steps: int
    episodes: int
    pairs: int
    delayed: int
    """How many numbers the delay lines of one lane hold."""
    started: int
    finished: int
    """How many rows are given first values, and how many are read back at the end."""
    every: int
    """Steps between recorded frames; 0 records nothing."""
    frames: int
    recorded: int
    neurons: int
    """A frame holds so many of the task's rows, and then so many neurons of each clone."""
    span: int
    """How many consecutive pairs may share a block."""
    edges: int = 0
    """The weights or genes of each controller, if a block must lay them out by lane."""
    ordered: int = False
    """Whether the pairs to run are those that `order` lists."""
    most_left: int = 0
    """How many episodes a block may leave unfinished."""


class Workload(NamedTuple):
    """What a launch reads and writes. Pair p is controller p // episodes in episode p % episodes.

    A network is a plan of writes and edges. A traced brain has no writes, and genes for weights.
    """

    # 32-bit integers
    sizes: Array
    lines: Array
    start_rows: Array
    final_rows: Array
    recorded_rows: Array
    order: Array
    plans: Array
    writes: Array
    sources: Array
    # reals that are read
    weights: Array
    constants: Array
    shared: Array
    start: Array
    tables: Array
    # reals that are written
    final: Array
    """(final rows, pairs)"""
    frames: Array
    """(pairs, frames, numbers in a frame)"""


def spare_rows(design: Design, sizes: Sizes, slots: int) -> int:
    """The scratch memory that a lane needs besides its table."""
    return sizes.edges + sizes.delayed + (design.clones > 1) * design.clones * slots


# Bound by `block_routine`.
WIDTH = ROWS = TABLES = FIRST_TABLE = LINES = DONE_ROW = CLONES = 0
INPUTS = FIRST_INPUT = OUTPUTS = FIRST_OUTPUT = CLONE_ROW = 0
SENSE = THINK = ACT = SETTLE = BEGIN = 0  # where each program's constants begin
MIXED = TRACED = False
sense: Any = None
think: Any = None
act: Any = None
settle: Any = None
begin: Any = None
update: Any = None
everywhere: Any = None
offset: Any = None
pointers: Any = None


def _run_blocks(arrays: Any, first: int, last: int, scratch: Any) -> None:
    """Run some blocks of a workload. Of the scratch memory, `spare` holds the lanes' own weights,
    their delay lines and the clones' slots.

    This is one function because Numba takes longer to inline one this long than to compile it.
    Loops that may be empty stand under an `if`: Numba drops such a branch before it compiles it.
    """
    workload, (table, spare, episode) = pointers(arrays), pointers(scratch)
    sizes, lines, start_rows, final_rows, recorded_rows, order = workload[:6]
    plans, writes, sources, all_weights = workload[6:10]
    constants, shared, start, tables, final, frames = workload[10:]
    steps, episodes, pairs, delayed = sizes[0], sizes[1], sizes[2], sizes[3]
    started, finished, every, frame_count = sizes[4], sizes[5], sizes[6], sizes[7]
    recorded, neurons, span, edges = sizes[8], sizes[9], sizes[10], sizes[11]
    ordered, most_left = sizes[12], sizes[13]

    per_span = (span + WIDTH - 1) // WIDTH
    for block in range(first, last):
        skipped = block % per_span * WIDTH
        first_pair, busy = block // per_span * span + skipped, min(WIDTH, span - skipped)
        network = (order[first_pair] if ordered else first_pair) // episodes
        rows = offset(table, ROWS * WIDTH)
        plan = plans if MIXED else offset(plans, PLAN_COLUMNS * network)
        weights = spare if MIXED and edges else offset(all_weights, plan[SHIFT])
        slots, others = plan[SLOTS] * WIDTH, offset(spare, (edges + delayed) * WIDTH)

        for cell in range(-ROWS * WIDTH, slots):
            rows[cell] = 0
        for lane in range(WIDTH):
            place = first_pair + min(lane, busy - 1)  # idle lanes repeat the last
            pair = order[place] if ordered else place
            if MIXED:
                network = pair // episodes
                for edge in range(edges):
                    weights[edge * WIDTH + lane] = all_weights[network * edges + edge]
            episode[lane] = pair - network * episodes
            rows[ONE * WIDTH + lane] = 1
        for k in range(started):
            cells, values = offset(rows, start_rows[k] * WIDTH), offset(start, k * episodes)
            if MIXED or ordered or busy < WIDTH:
                for lane in range(WIDTH):
                    cells[lane] = values[episode[lane]]
            else:
                for lane in range(WIDTH):
                    cells[lane] = values[skipped + lane]
        if TRACED:
            begin(rows, offset(constants, BEGIN), shared, weights, table)
        if CLONES > 1:
            for clone in range(CLONES):
                for cell in range(slots):
                    others[clone * slots + cell] = rows[cell]

        wasted = 0
        for step in range(steps):
            if TABLES:
                for k in range(TABLES):
                    column = offset(tables, (k * steps + step) * episodes)
                    for lane in range(WIDTH):
                        rows[(FIRST_TABLE - k) * WIDTH + lane] = column[episode[lane]]
            sense(rows, offset(constants, SENSE), shared, weights, table)
            filming, settling = every and step % every == 0, (step + 1) % SETTLE_EVERY == 0
            for clone in range(CLONES):
                own = offset(others, clone * slots)
                if CLONES > 1:
                    for cell in range(slots):
                        rows[cell] = own[cell]
                    for k in range(INPUTS):
                        sensed = offset(rows, (FIRST_INPUT + k * CLONES + clone) * WIDTH)
                        for lane in range(WIDTH):
                            rows[(FIRST_NEURON + k) * WIDTH + lane] = sensed[lane]
                    for lane in range(WIDTH):
                        rows[CLONE_ROW * WIDTH + lane] = clone
                if TRACED:
                    think(rows, offset(constants, THINK), shared, weights, table)
                else:
                    update(rows, plan, writes, sources, weights, step == 0)
                if CLONES > 1:
                    for k in range(OUTPUTS):
                        command = offset(rows, (FIRST_OUTPUT + k * CLONES + clone) * WIDTH)
                        for lane in range(WIDTH):
                            command[lane] = rows[(FIRST_NEURON + INPUTS + k) * WIDTH + lane]
                    for cell in range(slots):
                        own[cell] = rows[cell]
                for lane in range(busy if filming else 0):
                    place = (first_pair + lane) * frame_count + step // every
                    frame = offset(frames, place * (recorded + CLONES * neurons))
                    for k in range(recorded if clone == 0 else 0):
                        frame[k] = rows[recorded_rows[k] * WIDTH + lane]
                    frame = offset(frame, recorded + clone * neurons)
                    for k in range(neurons):
                        frame[k] = rows[(FIRST_NEURON + k) * WIDTH + lane]
            act(rows, offset(constants, ACT), shared, weights, table)
            if settling:
                settle(rows, offset(constants, SETTLE), shared, weights, table)
            if DONE_ROW and everywhere(rows, DONE_ROW):
                break
            if MIXED and DONE_ROW and most_left and (step + 1) % _REVIEW_EVERY == 0:
                done, left = offset(rows, DONE_ROW * WIDTH), 0
                for lane in range(busy):
                    left += done[lane] == 0
                # Give up once as much has been wasted as that would lose, if much more may be.
                wasted, lost = wasted + (busy - left) * _REVIEW_EVERY, left * (step + _RESTART)
                if left <= most_left and lost < min(wasted, (WIDTH - left) * (steps - step) // 2):
                    for lane in range(busy):
                        done[lane] = UNFINISHED if done[lane] == 0 else done[lane]
                    break
            if LINES:
                line = offset(spare, edges * WIDTH)
                for k in range(LINES):
                    past, size, length = lines[3 * k], lines[3 * k + 1], lines[3 * k + 2]
                    newest = step % length
                    oldest = newest + 1 if newest + 1 < length <= step + 1 else 0
                    for row in range(past, past + size):
                        for lane in range(WIDTH):
                            line[newest * WIDTH + lane] = rows[(row - size) * WIDTH + lane]
                        for lane in range(WIDTH):
                            rows[row * WIDTH + lane] = line[oldest * WIDTH + lane]
                        line = offset(line, length * WIDTH)

        for k in range(finished):
            cells, values = offset(rows, final_rows[k] * WIDTH), offset(final, k * pairs)
            for lane in range(busy):
                values[order[first_pair + lane] if ordered else first_pair + lane] = cells[lane]


def block_routine(design: Design, instructions: Instructions, mixed: bool, to_pointers: Any) -> Any:
    """`_run_blocks` for a task, a device, a precision and a width, yet to be compiled.

    `to_pointers` turns the tuples that it will be handed into tuples of pointers.
    """
    ports = "INPUTS", "FIRST_INPUT", "OUTPUTS", "FIRST_OUTPUT", "CLONE_ROW"
    bound: dict[str, Any] = dict(zip(ports, design.ports, strict=True))
    for name, program, first in zip(Stages._fields, design.programs, design.constants, strict=True):
        bound |= {name: instructions.program(program, genes_differ=mixed), name.upper(): first}
    return rebind(
        _run_blocks,
        repr((design, instructions, mixed)),
        WIDTH=instructions.width,
        ROWS=design.rows,
        TABLES=design.tables,
        FIRST_TABLE=design.first_table,
        LINES=design.lines,
        DONE_ROW=design.done_row,
        CLONES=design.clones,
        MIXED=mixed,
        TRACED=design.genes is not None,
        update=update_for(instructions, weights_differ=mixed),
        everywhere=instructions.everywhere,
        offset=instructions.offset,
        pointers=to_pointers,
        **bound,
    )
