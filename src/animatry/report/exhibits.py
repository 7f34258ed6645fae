"""Figures and tables, written to their files and made ready for a page."""

import base64
import re
from collections.abc import Iterable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from animatry.experiment.store.tables import write_table
from animatry.formatting import brief, spreadsheet_cell
from animatry.report.findings import Plate, Table
from animatry.report.style import RC
from animatry.statistics.intervals import Interval
from animatry.storage import replacing

MOST_ROWS = 100
MOST_IMAGE_BYTES = 2_400_000
"""Of all the figures of a page, in which they take a third more."""
_DPI = 150


@dataclass(frozen=True)
class Cells:
    """A table as text."""

    columns: list[str]
    rows: list[list[str]]
    more: int
    """How many rows are left out."""

    @classmethod
    def of(cls, table: pd.DataFrame, most: int = MOST_ROWS) -> "Cells":
        """A column that is followed by `low` and `high` has them as its interval."""
        names = [str(name) for name in table.columns]
        values = [column.tolist() for _, column in table.iloc[:most].items()]
        columns, cells = [], []
        while names:
            if len(names) > 2 and all(map(re.fullmatch, (r"(.+_)?low", r"(.+_)?high"), names[1:])):
                columns.append(f"{names[0]} [95% interval]")
                cells.append([str(Interval(*x)) for x in zip(*values[:3], strict=True)])
                del names[:3], values[:3]
            else:
                columns.append(names.pop(0))
                cells.append([brief(x) if isinstance(x, float) else str(x) for x in values.pop(0)])
        rows = [list(row) for row in zip(*cells, strict=True)]
        return cls(columns, rows, len(table) - len(rows))


@dataclass
class Shown:
    """An exhibit as a page has it."""

    name: str
    title: str
    caption: str
    words: list[str]
    """The text in its figure or its table, which may use terms that need explaining."""
    cells: Cells | None = None
    webp: bytes = b""
    inches: tuple[float, float] = 0, 0

    @property
    def image(self) -> str:
        return f"data:image/webp;base64,{base64.b64encode(self.webp).decode()}"


def write_exhibits(folder: Path, exhibits: Iterable[Plate | Table]) -> list[Shown]:
    """Write each table to tables/NAME.csv, and each figure to figures/NAME.png, .pdf and .csv."""
    with mpl.rc_context(RC):
        shown = [
            _write_table(folder, each) if isinstance(each, Table) else _write_plate(folder, each)
            for each in exhibits
        ]
    while sum(len(each.webp) for each in shown) > MOST_IMAGE_BYTES:
        largest = max(shown, key=lambda each: len(each.webp))
        image = Image.open(BytesIO(largest.webp))
        largest.webp = _webp(image.resize((image.width * 4 // 5, image.height * 4 // 5)))
    return shown


def _write_table(folder: Path, table: Table) -> Shown:
    write_table(folder, table.name, _for_spreadsheets(table.rows))
    cells = Cells.of(table.rows if table.shown is None else table.shown)
    words = [*cells.columns, *(cell for row in cells.rows for cell in row)]
    return Shown(table.name, table.title, table.caption, words, cells)


def _write_plate(folder: Path, plate: Plate) -> Shown:
    figure, figures = plate.draw(), folder / "figures"
    figures.mkdir(exist_ok=True)
    png = _png(figure)
    figure.set_layout_engine("none")  # laying out is most of the cost, and is now done
    with replacing(figures / f"{plate.name}.png") as file:
        file.write(png.getvalue())
    with replacing(figures / f"{plate.name}.pdf") as file:
        figure.savefig(file, format="pdf", metadata={"CreationDate": None})
    with replacing(figures / f"{plate.name}.csv") as file:
        _for_spreadsheets(plate.numbers()).to_csv(file, index=False, lineterminator="\n")
    return _shown(plate, figure, png)


def inline(plate: Plate) -> Shown:
    """A figure that only the page holds."""
    with mpl.rc_context(RC):
        return _shown(plate, figure := plate.draw(), _png(figure))


def _png(figure: Figure) -> BytesIO:
    figure.savefig(png := BytesIO(), format="png", dpi=_DPI, pil_kwargs={"compress_level": 3})
    return png


def _shown(plate: Plate, figure: Figure, png: BytesIO) -> Shown:
    words = [text.get_text() for text in figure.findobj(Text) if text.get_visible()]
    webp, inches = _webp(Image.open(png)), (figure.get_figwidth(), figure.get_figheight())
    return Shown(plate.name, plate.title, plate.caption, words, webp=webp, inches=inches)


def _webp(image: Image.Image) -> bytes:
    image.convert("RGB").save(packed := BytesIO(), "WEBP", quality=90, method=0)
    return packed.getvalue()


def _for_spreadsheets(table: pd.DataFrame) -> pd.DataFrame:
    """Users name some of the columns, as well as what is in them."""
    safe = table.rename(columns=spreadsheet_cell)
    for place, (_, column) in enumerate(table.items()):
        if not pd.api.types.is_numeric_dtype(column):
            safe.isetitem(place, column.map(spreadsheet_cell))
    return safe
