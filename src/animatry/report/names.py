"""Long names of inputs and outputs, made short enough for a label."""

import re
from collections import Counter
from collections.abc import Sequence

from animatry.report.style import shortened


def told_apart(names: Sequence[str], most: int) -> list[str]:
    """The names in at most so many letters. A long one keeps the words around its rarest word,
    which tell it from the others: "left range finder at 3 degrees" gives "…at 3 degrees"."""
    split = [re.split(r"(?<=[ _])(?=[^ _])", name) for name in names]
    counts = Counter(word for words in split for word in set(words))

    def shorten(words: list[str]) -> str:
        rarest = min(range(len(words)), key=lambda i: counts[words[i]])
        order = sorted(range(len(words)), key=lambda i: (counts[words[i]], abs(i - rarest), -i))
        for kept in range(len(words), 0, -1):
            text = "".join(word if i in order[:kept] else "…" for i, word in enumerate(words))
            if len(text := re.sub("[ _]*…+", "…", text)) <= most:
                break
        return shortened(text, most)

    return [shorten(words) for words in split]
