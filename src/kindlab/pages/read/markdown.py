"""A page as a flat list of headings, paragraphs, code and comments, each with its line.

Site generators wrap Markdown in tags, shortcodes and indented containers, inside which CommonMark
would see no fence. Here each such wrapper is one line that is passed over.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock

LINE_END = re.compile(r"\r\n|\r|\n")
_FENCE = re.compile(r"^\s*(?:```|~~~)", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A(---|\+\+\+)[ \t]*\n(?=[^#\n].*?[:=]|\1)(?s:.*?)^\1[ \t]*$", re.M)
_WRAPPER = re.compile(
    r"(?:(?:</?[A-Za-z][^<>]*>|\{\{[<%].*?[>%]\}\}|\{%.*?%\})\s*)+$|</?(?:details|summary)\b"
    r"""|:{3,}|(?:!!!|\?\?\?\+?) *\w|===[!+]* +["']|import .* from ["']|--8<-- """
)
_INDENTS_ITS_BODY = ("!!!", "???", "===")
_COMMENT_ENDS = {"<!--": "-->", "{/*": "*/}"}
_DEEPEST = 10
# What other generators write for a fence, by what CommonMark does.
_OTHER_FENCES = {
    re.compile(pattern, re.MULTILINE): fence
    for pattern, fence in {
        r"^([ \t>]*`{3,})[ \t]*\{\{ *(?:exec|copy)[^}\n]*\}\}[ \t]*$": r"\1",
        r'^([ \t>]*)\{(?:\{<|%) *(?:highlight|text)\b *(?:syntax=)?"?(\w*).*\} *$': r"\1```\2",
        r"^([ \t>]*)\{(?:\{<|%) *(?:/ *|end)(?:highlight|text) *[>%]\}+[ \t]*$": r"\1```",
    }.items()
}
_CLICK_TO_RUN = re.compile(r"(?<!`)(`+)([^`\n]+)\1\{\{ *exec[^}\n]*\}\}")


@dataclass(frozen=True)
class Block:
    line: int  # of its text, from 1
    text: str


class Heading(Block):
    pass


class Prose(Block):
    pass


class Comment(Block):
    pass


class Wrapper(Block):
    pass


@dataclass(frozen=True)
class Code(Block):
    info: str = ""
    is_included: bool = False  # from another file, so its lines are not the page's

    @property
    def language(self) -> str:
        return "".join(re.findall(r"^[{. ]*([\w-]+)(?![\w=])", self.info)).lower()

    @property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")


def split_front_matter(text: str) -> tuple[str, str]:
    """The body keeps its line numbers."""
    text = LINE_END.sub("\n", text)
    matter = found[0] if (found := _FRONT_MATTER.match(text)) else ""
    return matter, "\n" * matter.count("\n") + text[len(matter) :]


def blocks(body: str, *, is_mdx: bool = False) -> list[Block]:
    for pattern, fence in _OTHER_FENCES.items():
        body = pattern.sub(fence, body)
    return list(_blocks(body, 1, is_mdx, _DEEPEST))


def _blocks(text: str, first: int, is_mdx: bool, depth: int) -> Iterator[Block]:
    earlier, said_earlier = "", ""  # the type and the content of the token before
    for token in _parser().parse(text):
        line, content = first + (token.map or [0])[0], token.content
        if token.type == "fence":
            yield Code(line + 1, content, token.info.strip())
        elif token.type == "code_block":
            is_body = earlier == "wrapper" and said_earlier.startswith(_INDENTS_ITS_BODY)
            if depth and (is_mdx or is_body or _FENCE.search(content)):
                yield from _blocks(content, line, is_mdx, depth - 1)
            else:
                yield Code(line, content)
        elif token.type == "inline":
            yield from _paragraph(line, content, earlier == "heading_open")
        elif token.type in {"comment", "wrapper"}:
            yield (Comment if token.type == "comment" else Wrapper)(line, content)
        earlier, said_earlier = token.type, content


def _paragraph(line: int, text: str, is_heading: bool) -> Iterator[Block]:
    yield (Heading if is_heading else Prose)(line, _CLICK_TO_RUN.sub("", text))
    for found in _CLICK_TO_RUN.finditer(text):
        yield Code(line + text.count("\n", 0, found.start()), found[2], "bash")
    for found in re.finditer(r"(`+).*?\1|<!--(.*?)-->", text, re.DOTALL):
        if found[2]:
            yield Comment(line + text.count("\n", 0, found.start()), found[2])


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # late, since a run of Python claims can spare it

    parser = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["html_block", "inline"])
    parser.block.ruler.before("fence", "aside", _aside, {"alt": ["paragraph", "blockquote"]})
    return parser


def _aside(state: "StateBlock", start: int, end: int, silent: bool) -> bool:
    """markdown-it's rule for a comment, or for a wrapper's line."""

    def line(number: int) -> str:
        return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]

    first, last = line(start), start
    opening = next((each for each in _COMMENT_ENDS if first.startswith(each)), "")
    if not (opening or _WRAPPER.match(first[:1000])):
        return False
    if silent:
        return True
    while opening and _COMMENT_ENDS[opening] not in line(last) and last + 1 < end:
        last += 1
    token = state.push("comment" if opening else "wrapper", "", 0)
    token.map, token.content, state.line = [start, last + 1], first, last + 1
    if opening:
        whole = state.getLines(start, last + 1, state.sCount[start], False)
        token.content = whole.partition(opening)[2].partition(_COMMENT_ENDS[opening])[0]
    return True
