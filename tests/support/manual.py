"""The manual's pages, as a Markdown parser reads them."""

import re
from functools import cache
from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def name_of(page):
    return str(page.relative_to(ROOT))


@cache
def tokens(page):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text())
    return [token for block in blocks for token in (block, *(block.children or ()))]


def links(page):
    targets = (token.attrs.get("href") or token.attrs.get("src") for token in tokens(page))
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them of the headings."""
    found = tokens(page)
    titles = (found[at + 1].content for at, it in enumerate(found) if it.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def code_spans(page):
    return [token.content for token in tokens(page) if token.type == "code_inline"]


def blocks(page, *languages):
    return [it.content for it in tokens(page) if it.type == "fence" and it.info in languages]
