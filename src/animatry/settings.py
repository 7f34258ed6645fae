"""The base of every record of settings."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import BaseModel, ConfigDict


class Settings(BaseModel):
    """A frozen record that refuses unknown names and values out of range.

    The docstring under a field becomes its entry in the settings reference.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    results_version: ClassVar[int] = 1
    """Raised whenever the same settings come to give other results."""
    assumed_if_absent: ClassVar[Mapping[str, Any]] = {}
    """For a setting that files once lacked, the value that gives the behaviour they had. It is
    needed only where that is not the default."""

    @classmethod
    def restore(cls, saved: Mapping[str, Any]) -> Self:
        """The record that a stored file describes, however old that is."""
        return cls(**{**cls.assumed_if_absent, **saved})

    def borrowed_code(self) -> list[object]:
        """Any code and values of the user's that this part runs with but only names."""
        return []

    def replace(self, **changes: Any) -> Self:
        """A checked copy with some settings changed."""
        given = {name: getattr(self, name) for name in self.model_fields_set}
        if self.__pydantic_private__ and _private(self) != _private(type(self)(**given)):
            raise ValueError(
                f"this {type(self).__name__} has private attributes that were set by hand, which a "
                f"copy with another {', '.join(changes)} would lose. Make them settings"
            )
        return type(self)(**(given | changes))

    def model_copy(self, *, update: Mapping[str, Any] | None = None, deep: bool = False) -> Self:
        """As pydantic's, but cached properties are computed afresh from what was changed."""
        copy = super().model_copy(update=update, deep=deep)
        for name in cached_in(copy).keys() - update.keys() if update else ():
            del vars(copy)[name]
        return copy


def cached_in(holder: object) -> dict[str, Any]:
    """The functions of an object's cached properties that now hold a value, by name."""
    members = {name: getattr(type(holder), name, None) for name in getattr(holder, "__dict__", ())}
    return {name: x.func for name, x in members.items() if isinstance(x, cached_property)}


def _private(record: Settings) -> str:
    from joblib import hash as digest  # which sees through arrays, and the order of dicts

    return str(digest(record.__pydantic_private__))
