"""What the page's player holds. A reel is one controller's drawing and films."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np
from jinja2.utils import htmlsafe_json_dumps

from animatry.brains.graphs import COLOURS
from animatry.engine.film import Film
from animatry.experiment.config.document import section
from animatry.experiment.identity import digest
from animatry.experiment.store.replays import Drawing, Replay
from animatry.experiment.store.results import Results
from animatry.experiment.store.tables import RUN
from animatry.formatting import spread
from animatry.report.layout import layout
from animatry.report.names import told_apart
from animatry.report.packing import MOST_CHANGES, Blobs, packed
from animatry.report.scenes import MOST_TRACES
from animatry.report.style import shortened
from animatry.report.units import scale_of, shown_label

MOST_BYTES = 5_000_000
_MOST_REELS = 400  # which bounds the time that a report takes
_FEWEST_CHANGES = 10_000  # bytes to which a film may be reduced


@dataclass(frozen=True)
class _Run:
    condition: str
    number: int
    turn: int
    """Its place in its condition's queue for room. The median run's is 0."""
    standing: str
    """Whether it is the median, the best or the worst."""


def player_data(results: Results, pair: Sequence[str] = ()) -> dict[str, Any]:
    """What `player.html` shows, in at most `MOST_BYTES` of JSON. It opens on a `pair` of
    conditions, if one is given."""
    runs = sorted(_runs(results), key=lambda run: (run.turn, run.condition not in pair))
    tasks = _tasks(results)
    lengths = results.runs.set_index(RUN)["generations"]
    # Two films of one champion from each condition should take no more than half of the room.
    allowance = int(np.clip(MOST_BYTES / (4 * len(tasks)), _FEWEST_CHANGES, MOST_CHANGES))
    reels: list[dict[str, Any]] = []
    blobs: Blobs = {}
    size = 0
    filmed: dict[tuple[str, int], int] = {}
    for run, replay, count in islice(_by_priority(results, runs), _MOST_REELS):
        key, grown = (run.condition, run.number), dict(blobs)
        if not (films := replay.films):
            continue
        snapshots = results.settings(run.condition).get("snapshots", ())
        reel = {
            "condition": run.condition,
            "task": tasks[run.condition],
            "run": run.number,
            "standing": run.standing,
            "representative": run.turn == 0,
            "generation": replay.generation,
            "champion": replay.is_champion,
            "role": _role(replay, lengths[key] - 1, replay.generation in snapshots),
            "drawing": _drawing(replay.drawing, films[0]),
            "episodes": replay.episodes,
            "films": [packed(_in_units(results, film), grown, allowance) for film in films],
        }
        size += len(htmlsafe_json_dumps([reel, *islice(grown, len(blobs), None)]))
        if size > MOST_BYTES:
            break
        reels.append(reel)
        blobs, filmed[key] = grown, count
    places = {name: place for place, name in enumerate(results.conditions)}
    reels.sort(key=lambda r: (places[r["condition"]], r["run"], r["generation"], r["champion"]))
    return {
        "reels": reels,
        "blobs": list(blobs),
        "pair": pair,
        "colours": COLOURS,
        "most_traces": MOST_TRACES,
        "left_out": _left_out(runs, filmed, len(reels)),
    }


def _in_units(results: Results, film: Film) -> Film:
    """With its scores named and scaled as in the page's tables."""
    scores = {shown_label(results, k): scale_of(results, k) * x for k, x in film.scores.items()}
    return replace(film, scores=scores)


def _runs(results: Results) -> list[_Run]:
    """Each condition's median by test fitness, the best, the worst and the rest."""
    runs = []
    for condition, champions in results.champions.groupby("condition", sort=False):
        ranked = champions.sort_values(["fitness", "run"], na_position="first")["run"].tolist()
        median = ranked[(len(ranked) - 1) // 2]
        named = {median: "median", ranked[-1]: "best", ranked[0]: "worst"} if ranked[2:] else {}
        for turn, number in enumerate(dict.fromkeys([median, *named, *sorted(ranked)])):
            runs.append(_Run(str(condition), number, turn, named.get(number, "")))
    return runs


def _by_priority(results: Results, runs: list[_Run]) -> Iterator[tuple[_Run, Replay, int]]:
    """Each replay, with how many its run has. The median runs' champions come first and their
    other generations next. Then the other runs follow in the same way."""
    for group in [r for r in runs if r.turn == 0], [r for r in runs if r.turn > 0]:
        waiting = []
        for run in group:
            *bests, champion = replays = results.replays(run.condition, run.number)
            yield run, champion, len(replays)
            for place, i in enumerate(_coarse_to_fine(len(bests))):
                waiting.append(((run.turn, place), (run, bests[i], len(replays))))
        yield from (entry for _, entry in sorted(waiting, key=lambda pair: pair[0]))


def _coarse_to_fine(count: int) -> list[int]:
    """All places, in an order of which any beginning is spread out."""
    return list(dict.fromkeys(i for most in range(1, count + 1) for i in spread(count, most)))


def _role(replay: Replay, last: int, is_snapshot: bool) -> str:
    """The controller's place in its run, in words."""
    ends = {last: ", the last", 0: ", the first"}
    which = ends.get(replay.generation, ", a snapshot" if is_snapshot else "")
    if replay.is_champion:
        return f"The champion, from generation {replay.generation:,}{which}."
    return f"The fittest of generation {replay.generation:,}{which}."


def _tasks(results: Results) -> dict[str, dict[str, Any]]:
    """For each condition, a digest of its task, and those of its settings that not all share."""
    settings = {
        name: {
            key: json.dumps(value, ensure_ascii=False)
            for key, value in section(results.settings(name), "task").items()
        }
        for name in results.conditions
    }
    counts = Counter(pair for own in settings.values() for pair in own.items())
    tasks = {}
    for name, own in settings.items():
        code = identity.code if (identity := results.identity(name)) else {}
        held = sorted(code[part] for part in code if part.endswith("the task"))
        apart = [(k, shortened(x, 40)) for k, x in own.items() if counts[k, x] < len(settings)]
        tasks[name] = {"digest": digest([sorted(own.items()), held]), "settings": apart}
    return tasks


def _drawing(drawing: Drawing, film: Film) -> dict[str, Any]:
    plan = layout(drawing, told_apart(film.inputs, 22), told_apart(film.outputs, 16))
    circles = np.column_stack([plan.places.real, plan.places.imag, plan.radii])
    links = plan.source, plan.target, plan.strength.round(2), plan.delayed.astype(int)
    return {
        "inputs": len(film.inputs),
        "ports": len(film.inputs + film.outputs),
        "names": plan.names,
        "circles": circles.round(3).tolist(),
        "links": list(zip(*(array.tolist() for array in links), strict=True)),
        "note": plan.note,
    }


def _left_out(runs: list[_Run], filmed: dict[tuple[str, int], int], reels: int) -> str:
    """`filmed` has how many controllers were filmed in each of the runs that the player holds."""
    counts = {
        "conditions": (len({name for name, _ in filmed}), len({run.condition for run in runs})),
        "runs": (len(filmed), len(runs)),
        "controllers that were filmed in its runs": (reels, sum(filmed.values())),
    }
    parts = [f"{n:,} of the {total:,} {what}" for what, (n, total) in counts.items() if n < total]
    return f"The player holds {', and '.join(parts)}." if parts else ""
