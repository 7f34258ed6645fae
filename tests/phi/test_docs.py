import doctest
import re
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "page",
    [
        "phi.md",
        "iit4.md",
        "actual-causation.md",
        "grains.md",
        "from-pyphi.md",
        "phi-from-recordings.md",
        "reading-files.md",
        "surveys.md",
    ],
)
def test_the_examples_print_what_the_page_shows(page):
    text = (Path(__file__).parents[2] / "docs" / page).read_text(encoding="utf-8")
    examples = "\n".join(re.findall(r"```pycon\n(.*?)```", text, re.DOTALL))
    examples = re.sub(r"\n\n(?= )", "\n<BLANKLINE>\n", examples)
    test = doctest.DocTestParser().get_doctest(examples, {}, page, page, 0)
    failed, attempted = doctest.DocTestRunner().run(test)
    assert attempted
    assert not failed
