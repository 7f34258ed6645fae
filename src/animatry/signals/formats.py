"""Getting text or arrays out of a file."""

import csv
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from animatry.signals.labels import Unavailable

_ARRAYS = (".npy", ".mat", ".json")
_FOREIGN = (".xlsx", ".xls", ".ods", ".npz", ".pkl", ".h5", ".parquet", ".gz")


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Put the file's name in front of any complaint about its contents."""
    try:
        yield
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it as CSV UTF-8, NPY or MAT") from None
    except Unavailable as error:
        raise Unavailable(f"{path}: {error}", error.item) from None
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {str(error).strip()}") from None


def from_extra(module: str, purpose: str) -> Any:
    try:
        return import_module(module)
    except ImportError:
        raise ValueError(
            f'{purpose} need {module}: install it, or the extra "animatry[eeg]"'
        ) from None


def is_text(path: Path) -> bool:
    if path.suffix.lower() in _FOREIGN:
        raise ValueError(f"{path.suffix} files are not read: save it as CSV, TSV, NPY or MAT")
    return path.suffix.lower() not in _ARRAYS


def is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def read_text(path: Path) -> str:
    return path.read_text(encoding="utf-8-sig")


def read_variables(path: Path) -> dict[str, NDArray[Any]]:
    """The arrays in an NPY or MAT file, by name."""
    if path.suffix.lower() == ".npy":
        with path.open("rb") as file:
            try:
                return {"": np.lib.format.read_array(file, allow_pickle=False)}
            except ValueError as error:
                raise ValueError(f"this is not a whole NPY file of numbers ({error})") from None

    from scipy.io.matlab import MatReadError, loadmat
    from scipy.sparse import issparse

    with path.open("rb") as file:
        try:
            contents = loadmat(file)
        except NotImplementedError:
            return _hdf5_variables(path)
        except (MatReadError, ValueError, TypeError, IndexError, OSError, zlib.error) as error:
            raise ValueError(f"this is not a whole MAT file ({error})") from None
    return {
        name: value.toarray() if issparse(value) else value
        for name, value in contents.items()
        if not name.startswith("__")
    }


def choose(variables: dict[str, NDArray[Any]], wanted: str | None, usual: str) -> NDArray[Any]:
    """The variable that is `wanted`, or has the `usual` name, or is the only matrix."""
    if wanted is None and len(variables) == 1:
        return next(iter(variables.values()))
    matrices = [
        name
        for name, value in variables.items()
        if value.dtype.kind == "O" or (value.dtype.kind in "biuf" and np.squeeze(value).ndim > 1)
    ]
    names = [name for name in variables if name == wanted]
    if wanted is None:
        names = [name for name in variables if name.lower() == usual] or matrices
    if len(names) != 1:
        problem = f"has no variable {wanted!r}" if wanted else "holds no single matrix"
        raise ValueError(
            f"the file {problem}: choose with variable= (--variable) from {list(variables)}"
        )
    return variables[names[0]]


def _hdf5_variables(path: Path) -> dict[str, NDArray[Any]]:
    """Those of a version 7.3 MAT file, in the shapes that an older file would give them."""
    library = from_extra("pymatreader", "version 7.3 MAT files")
    try:
        with warnings.catch_warnings(action="ignore"):  # of objects, which cannot be the data
            contents, listed = library.read_mat(path), library.whosmat(path)
    except (OSError, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise ValueError(f"this is not a whole MAT file ({error})") from None
    variables = {}
    for name, shape, kind in listed:
        value = contents.get(name)
        if kind == "cell":
            cells = value if isinstance(value, list) else [value]
            variables[name] = np.fromiter(map(np.asarray, cells), object, len(cells))
        elif kind == "sparse":
            variables[name] = value.toarray()
        elif value is None or isinstance(value, dict):
            variables[name] = np.zeros((1, 1), [("fields", "u1")])
        else:
            variables[name] = np.atleast_1d(value) if kind == "char" else np.reshape(value, shape)
    return variables
