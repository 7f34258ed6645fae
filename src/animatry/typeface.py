"""Fonts that suit a publication: TrueType in PDF files, and a glyph for each letter of a label."""

from functools import cache
from typing import Any

import matplotlib as mpl
from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

TRUETYPE: dict[Any, Any] = {"pdf.fonttype": 42, "ps.fonttype": 42}
"""Many journals refuse the Type 3 fonts that Matplotlib embeds by default."""


class Publishable(Figure):
    """A figure that is saved with such fonts, whatever Matplotlib's own settings are."""

    def savefig(self, *arguments: Any, **options: Any) -> None:
        add_glyphs(*self.findobj(Text))
        with mpl.rc_context(TRUETYPE):
            super().savefig(*arguments, **options)


def add_glyphs(*texts: Text) -> None:
    """Let each text fall back on other fonts of the system, for letters that its own lacks."""
    for text in texts:
        if not (letters := text.get_text()).isascii():
            own, families = font_manager.findfont(text.get_fontproperties()), text.get_fontfamily()
            lacking = (x for x in letters if x.isprintable() and not _has(own, x))
            others = filter(None, map(_family_with, lacking))
            text.set_fontfamily(list(dict.fromkeys([*families, *others])))


def _has(file: str, letter: str) -> bool:
    return bool(font_manager.get_font(file).get_char_index(ord(letter)))


@cache
def _family_with(letter: str) -> str | None:
    """A plain sans-serif one, if there is a choice. Last Resort has only a box for each script."""
    fonts = [x for x in font_manager.fontManager.ttflist if "Last" not in x.name]
    fonts.sort(key=lambda x: (x.weight != 400, x.style != "normal", "Sans" not in x.name, x.name))
    for font in fonts:
        try:
            if _has(font.fname, letter):
                return font.name
        except (OSError, RuntimeError):  # it has been removed since Matplotlib listed it
            continue
    return None
