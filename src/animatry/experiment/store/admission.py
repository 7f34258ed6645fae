"""Whether an experiment may go into a folder: never if what is there would be mixed or hidden."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from animatry.experiment.condition import Condition, dumped
from animatry.experiment.config.document import section
from animatry.experiment.config.faults import SettingsError, on_disk
from animatry.experiment.experiment import Experiment
from animatry.experiment.identity import DataFiles, Identity, placeless
from animatry.experiment.store.manifest import MANIFEST, Manifest, Plan, environment
from animatry.experiment.store.run_folder import RunFolder
from animatry.settings import Settings

_MOST_NAMED = 40
_ONCE_UNNAMED = {"controller.name": "network", "selection.name": "fitness"}
"""The only kinds that there were, when folders did not name them."""


def admitted(experiment: Experiment, folder: Path) -> Manifest:
    """The manifest that the folder is to have. Raises if the experiment does not belong there."""
    plan = Plan.of(experiment)
    identities = {name: condition.identity for name, condition in experiment.conditions.items()}
    if not (folder / MANIFEST).exists():
        if RunFolder.with_results(folder):
            raise SettingsError(
                f"{folder} holds runs, but no {MANIFEST} to say what they are of. Put that back, "
                "or choose another --out"
            )
        if folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise SettingsError(f"{folder} holds other files. Choose another --out")
        return Manifest(**dict(plan), identities=identities, environments=[environment()])

    stored = Manifest.read(folder)
    begun = {*RunFolder.with_results(folder), *(stored.finished or ())}
    if not stored.finished and (folder / "tables" / "champions.csv").exists() and not begun:
        # The tables of some runs may be all that is left of them.
        rows = (folder / "tables" / "champions.csv").read_bytes().count(b"\n") - 1
        begun = set(stored.conditions) if rows > 0 else begun
    held = {name: identity for name, identity in stored.identities.items() if name in begun}
    refuse(folder, _differences(experiment, stored, held))

    for name in held.keys() & identities.keys():
        identities[name] = _merged(held[name], identities[name])
    environments = stored.environments + [
        e for e in [environment()] if e not in stored.environments
    ]
    stored = stored.but(identities=held | identities, environments=environments)
    if plan == stored.own:
        # To try failed runs again adds to the finished results, as a later plan does.
        lacks_runs = stored.finished is not None and any(
            len(stored.finished.get(name, ())) < plan.header.runs for name in plan.conditions
        )
        return stored.but(extension=plan if lacks_runs else None)
    if stored.finished:
        return stored.but(extension=plan)
    return stored.but(plan, finished=None, tabled=False)


def refuse(folder: Path, differences: Iterable[str]) -> None:
    """Raise, if there are any differences."""
    if named := list(dict.fromkeys(differences)):
        more = [f"and {len(named) - _MOST_NAMED} more"] * (len(named) > _MOST_NAMED)
        raise SettingsError(
            f"{folder} holds results of other settings:\n  "
            + "\n  ".join(named[:_MOST_NAMED] + more)
            + "\nNothing was changed. To extend it, put back what it was made with. Or else choose "
            "another --out, or delete that folder"
        )


def _differences(
    experiment: Experiment, stored: Manifest, held: Mapping[str, Identity]
) -> Iterator[str]:
    # An extension that was not finished may be given up, but no finished run may leave the tables.
    for name in stored.finished or held:
        if name not in experiment.conditions:
            yield f"the condition {name} is no longer there (to let it rest, fix its generations)"
    finished = stored.finished or {}
    runs = 1 + max((run for complete in finished.values() for run in complete), default=0)
    if runs > experiment.header.runs:
        yield f"runs has reached {runs}, and cannot fall to {experiment.header.runs}"
    others = {on_disk(name): name for name in held}
    for name, condition in experiment.conditions.items():
        reached = max(finished.get(name, {}).values(), default=0)
        if reached > (now := condition.protocol.generations):
            yield f"generations has reached {reached}, and cannot fall to {now}"
        if name in held:
            yield from changes(held[name], condition)
        elif on_disk(name) in others:  # many disks would put both in one folder
            yield f"the condition {name} was called {others[on_disk(name)]}"


def changes(old: Identity, condition: Condition) -> Iterator[str]:
    """How a condition differs from what it was, in words."""
    new = condition.identity
    if old.seed != new.seed:
        yield f"seed was {old.seed}, and is now {new.seed}"
    settings, replaced = _ONCE_UNNAMED | old.settings, []
    for prefix, part in condition.parts.items():
        name = f"{prefix}name"
        if name in settings and name in new.settings and settings[name] != new.settings[name]:
            yield f"{name} was {settings[name]!r}, and is now {new.settings[name]!r}"
            replaced.append(prefix)
        else:
            saved = section(old.settings, prefix.rstrip(".")) if prefix else old.settings
            settings = {prefix + k: x for k, x in _as_it_was(part, saved).items()} | settings
    for key, now in new.settings.items():
        if not key.startswith(tuple(replaced)) and (before := settings.get(key, now)) != now:
            yield f"{key} was {before!r}, and is now {now!r}"
    if replaced:
        return

    for part_name in old.versions.keys() & new.versions.keys():
        if old.versions[part_name] != new.versions[part_name]:
            yield (
                f"the {part_name} gives other results in this version of animatry (see the "
                "changelog)"
            )
    # Whatever is on one side only is reached through something that changed.
    changed = [name for name, held in new.code.items() if old.code.get(name, held) != held]
    yield from (f"{name} changed" for name in changed)
    files = DataFiles(condition.project, new.files)
    yield from files.changed_since(old.files)
    if old.versions:  # or else the folder dates from before files were noted
        yield from files.added_to(old.files)


def _as_it_was(part: Settings, saved: Mapping[str, Any]) -> dict[str, Any]:
    """What a part's settings were, those that it has gained since included."""
    kind = type(part)
    known = {key: x for key, x in saved.items() if key in kind.model_fields}
    gained = {
        key: field.get_default(call_default_factory=True)
        for key, field in kind.model_fields.items()
        if not field.is_required()
    }
    gained = to_jsonable_python(gained | dict(kind.assumed_if_absent), fallback=str)
    with suppress(ValueError, OSError):  # as when a file that it names has moved
        gained = dumped(kind.restore(known))
    return {key: placeless(x) for key, x in gained.items()}


def _merged(old: Identity, new: Identity) -> Identity:
    """What could not be seen this time, such as a file behind a cache, is still known."""
    return new.model_copy(update={"code": old.code | new.code, "files": old.files | new.files})
