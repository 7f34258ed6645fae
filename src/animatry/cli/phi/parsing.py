"""What Typer lacks: a default command, help in sections, and options that commands share."""

from collections import Counter
from collections.abc import Iterable
from difflib import get_close_matches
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
