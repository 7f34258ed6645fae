"""Classes from users' own files."""

import hashlib
import inspect
import sys
from functools import cached_property, lru_cache
from io import BytesIO
from os import PathLike
from pathlib import Path
from pickle import PicklingError
from types import ModuleType
from typing import Any, TypeVar

import cloudpickle

from animatry.engine.faults import is_library
from animatry.experiment.identity import is_users

T = TypeVar("T")
_CACHED = type(lru_cache(len))
_HELPER = "__animatry_helper__"


def is_source(name: object) -> bool:
    """Whether it names a file of Python, or a class in one."""
    return isinstance(name, str | PathLike) and (str(name).endswith(".py") or ".py:" in str(name))


def source_file(reference: str, folder: Path) -> Path:
    """The file of `file.py` or `file.py:Name`."""
    file, _, name = reference.partition(".py:")
    return (folder / (file + ".py" if name else file)).resolve()


def load_classes(reference: str, bases: tuple[type[T], ...], folder: Path) -> list[type[T]]:
    """The subclasses of `bases` that `file.py` defines, as it now is on disk, or the one that
    `file.py:Name` chooses."""
    path, name = source_file(reference, folder), reference.partition(".py:")[2]
    if path.suffix != ".py":
        raise ValueError(f"{path.name} is not a .py file")
    module = _execute(path)
    found = {
        key: value
        for key, value in vars(module).items()
        if isinstance(value, type) and issubclass(value, bases)
        if value.__module__ == module.__name__
    }
    if not found:
        kinds = " or ".join(base.__name__ for base in bases)
        raise ValueError(f"{path.name} defines no subclass of {kinds}")
    if name and name not in found:
        raise ValueError(f"choose one of {', '.join(f'{path.name}:{key}' for key in found)}")
    return [found[name]] if name else list(dict.fromkeys(found.values()))


def load_class(reference: str, base: type[T], folder: Path) -> type[T]:
    """The one subclass of `base` that a reference stands for."""
    first, *others = found = load_classes(reference, (base,), folder)
    if others:
        choices = (f"{Path(reference).name}:{kind.__name__}" for kind in found)
        raise ValueError(f"choose one of {', '.join(choices)}")
    return first


def helpers_of(path: Path) -> list[Path]:
    """The files of the modules that a file, which has been loaded, imported from beside it."""
    modules = [x for x in list(sys.modules.values()) if isinstance(x, ModuleType)]
    files = (Path(str(x.__file__)).resolve() for x in modules if _HELPER in vars(x))
    return sorted(file for file in files if file.is_relative_to(path.parent) and file.is_file())


def _execute(path: Path) -> ModuleType:
    """Run a file afresh, along with the modules beside it that it imports."""
    code = compile(path.read_bytes(), str(path), "exec")
    # Helpers that were imported before may have been edited since.
    older = {
        name: sys.modules.pop(name)
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and name != "__main__" and is_users(module)
        if _HELPER in vars(module)
        or Path(str(module.__file__)).resolve().is_relative_to(path.parent)
    }
    module = ModuleType(f"_animatry_{hashlib.sha256(bytes(path)).hexdigest()[:12]}")
    module.__file__ = str(path)
    before = set(sys.modules)
    sys.modules[module.__name__] = module
    sys.path.insert(0, str(path.parent))
    # Cached bytecode is dated to the second, so it could outlive a quick edit.
    caching, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        exec(code, vars(module))
    finally:
        sys.dont_write_bytecode = caching
        sys.path.remove(str(path.parent))
        for name in sys.modules.keys() - before:
            if is_users(sys.modules[name]):
                setattr(sys.modules[name], _HELPER, True)
        sys.modules.update({name: older[name] for name in older.keys() - sys.modules.keys()})
    return module


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        """A cached function would go by its name, which a worker could not look up, and a cached
        property may hold a lock."""
        if type(value) is cached_property:
            return cached_property, (value.func,), {"attrname": value.attrname}
        if isinstance(value, _CACHED) and not is_library(inspect.getfile(inspect.unwrap(value))):
            return _cached, (value.__wrapped__, value.cache_parameters())
        return super().reducer_override(value)


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return lru_cache(**parameters)(function)


def portable(value: object) -> bytes:
    """`value` pickled with the user's code inside it, for workers that cannot see their files."""
    registered = cloudpickle.list_registry_pickle_by_value()
    own = [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType) and module.__name__ == name and name not in registered
        if name != "__main__" and is_users(module)
    ]
    for module in own:
        cloudpickle.register_pickle_by_value(module)
    try:
        _Pickler(pickled := BytesIO()).dump(value)
        return pickled.getvalue()
    except (TypeError, PicklingError) as error:
        raise ValueError(
            f"it cannot be sent to a worker ({error}). Keep open files (such as np.load gives "
            "for an NPZ) and locks out of the task, the brain, the fitness and the measures"
        ) from None
    finally:
        for module in own:
            cloudpickle.unregister_pickle_by_value(module)
