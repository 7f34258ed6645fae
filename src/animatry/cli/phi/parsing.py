"""What Typer lacks: a default command, help in sections, and options that commands share."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import is_dataclass
from difflib import get_close_matches
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from typer.core import TyperCommand, TyperGroup


class Analyses(TyperGroup):
    """A file in place of a command's name means `tpm`, or with --recording `recording`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0] not in (*self.commands, "--help") and not self._misspelt(args[0]):
            rest = [word for word in args if word != "--recording"]
            args = ["tpm" if rest == args else "recording", *rest]
        if args and args[0] in self.commands:
            self._refuse_strangers(ctx, *args)
        return super().parse_args(ctx, args)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        _write_sections(
            formatter, ((each, (name, each.help or "")) for name, each in self.commands.items())
        )

    def _misspelt(self, word: str) -> bool:
        bare = word.replace("-", "").isalpha() and word[0] != "-"
        return bare and bool(get_close_matches(word, self.commands)) and not Path(word).exists()

    def _refuse_strangers(self, ctx: Any, name: str, *words: str) -> None:
        """An option of another command is named as such, where Typer would call it unknown."""
        for flag in (word.partition("=")[0] for word in words if word.startswith("--")):
            owners = [
                other
                for other, command in self.commands.items()
                if any(flag in option.opts for option in command.params)
            ]
            if owners and name not in owners:
                ctx.fail(
                    f"{flag} does not apply to `animatry phi {name}`, but to: {', '.join(owners)}"
                )


class Analysis(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """A repeated option is refused, where Typer would drop all its values but the last."""
        *_, given = self.make_parser(ctx).parse_args(list(args))
        for option, times in Counter(given).items():
            if times > 1 and not (option.multiple or getattr(option, "is_flag", False)):
                ctx.fail(
                    f"{option.opts[0]} is given {times} times, but takes one value. Several "
                    "units go in one value, with commas between them"
                )
        return super().parse_args(ctx, args)

    def format_options(self, ctx: Any, formatter: Any) -> None:
        ordered = sorted(self.params, key=lambda each: each.param_type_name)  # Arguments first.
        _write_sections(formatter, ((each, each.get_help_record(ctx)) for each in ordered))


def _write_sections(formatter: Any, rows: Iterable[tuple[Any, Any]]) -> None:
    sections: dict[str, list[Any]] = {}
    for item, row in rows:
        panel = item.rich_help_panel
        title = panel if isinstance(panel, str) else f"{item.param_type_name.title()}s"
        sections.setdefault(title, []).append(row)
    for title, own in sections.items():
        with formatter.section(title):
            formatter.write_dl(own)


def flattened(command: Callable[..., None]) -> Callable[..., None]:
    """Where a parameter is a dataclass, Typer sees its fields, and the command gets it whole."""
    declared = signature(command).parameters.values()
    bundles: dict[str, Any] = {
        each.name: each.annotation for each in declared if is_dataclass(each.annotation)
    }
    shown = [
        field.replace(kind=Parameter.KEYWORD_ONLY)
        for each in declared
        for field in (
            signature(each.annotation).parameters.values() if each.name in bundles else [each]
        )
    ]

    @wraps(command)
    def gathered(**options: Any) -> None:
        for name, bundle in bundles.items():
            own = {field: options.pop(field) for field in signature(bundle).parameters}
            options[name] = bundle(**own)
        command(**options)

    gathered.__signature__ = signature(command).replace(parameters=shown)  # type: ignore[attr-defined]
    gathered.__annotations__ = {each.name: each.annotation for each in shown}
    return gathered
