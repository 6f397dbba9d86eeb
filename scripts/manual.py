"""The manual's marked blocks: each runs from `<!-- figures: NAME -->` to `<!-- end -->`."""

import re
from collections.abc import Mapping
from pathlib import Path

ROOT = Path(__file__).parents[1]

PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*/README.md")]
PAGES += [ROOT / "asic/README.md"]

_BLOCK = re.compile(r"(<!-- figures: (.+?) -->\n)(.*?)\n?(<!-- end -->)", re.DOTALL)


def fill(texts: Mapping[str, str]) -> None:
    """Put each text in the block of its name. Other blocks stay as they are."""
    for page in PAGES:
        old = page.read_text(encoding="utf-8")
        new = _BLOCK.sub(lambda b: f"{b[1]}{texts.get(b[2], b[3])}\n{b[4]}", old)
        if new != old:
            page.write_text(new, encoding="utf-8")


def stale(texts: Mapping[str, str]) -> list[str]:
    """The names whose block is missing, or holds another text."""
    blocks = (block for page in PAGES for block in _BLOCK.finditer(page.read_text("utf-8")))
    found = {block[2]: block[3] for block in blocks}
    return [name for name, text in texts.items() if found.get(name) != text]
