"""Takes credentials out of a text, and only then shortens it.

Structure comes first. Patterns then find what stands in commands and prose. Since the text may be
a Python repr, or have been cut by an earlier release, key material is also known by its looks.
"""

import base64
import re
from contextlib import suppress

from kindlab.text import secret_values
from kindlab.text.secret_values import HARMLESS, MARK, NAME

_BASE64 = "[A-Za-z0-9+/=]"
_BREAK = r"(?:\r?\n|\\+n) *"
_QUOTE = r"""\\*["']"""
_KEY_DATA = re.compile(rf"(?:key|certificate|authority)-data(?:{_QUOTE})?: ")
_KUBECONFIG = re.compile(rf"(?:apiVersion: v1{_BREAK})?(?:{_QUOTE})?clusters(?:{_QUOTE})?:.*", re.S)
_VALUE = (
    rf"""(?!{HARMLESS})(?:(?<=")(?:[^"\\\n]|\\[^"]|\\"(?![,}}\\]))+|(?<=')[^'\n]+|[^\s"'\\]+)"""
)
_NOT_HEX = r"(?![0-9a-f]{16})"

# Each keeps its group `before`, if it has one.
_RULES = [
    re.compile(pattern)
    for pattern in (
        r"(?s)-----BEGIN [A-Z0-9 ]+-----.*?(?:-----END [A-Z0-9 ]+-----|\Z)",
        rf"(?P<before>characters \.\.\.\]\n){_NOT_HEX}[\w+/=.-]{{16,}}(?=[\n\"]|\Z)",
        r"(?<![\w-])eyJ[\w-]{8,}\.[\w.-]+",  # a JSON web token
        r"\b(?:gh[pousr]_|github_pat_)\w{20,}",
        rf"(?i)(?P<before>\bauthorization(?:{_QUOTE})?: *\[?(?:{_QUOTE})?\w+ +){_VALUE}",
        r"(?P<before>\b[Bb]earer +)(?=[\w.~+/-]*\d|[\w.~+/-]{20})[\w.~+/=-]{8,}",
        # A password may hold a slash, but what follows a host's name is a port and a path.
        r"(?P<before>://(?!(?:[\w-]+\.[\w.-]+|localhost|\[[\w:]+\]):\d+/)[^\s/:@]*:)"
        r"[^\s\"']+(?=@(?!sha256:))",
        r"(?P<before>://)[\w-]{20,}(?=@)",
        rf"(?i)(?P<before>(?<=')[\w.=-]*{NAME}=)(?!{HARMLESS})[^'\n]+(?=')",  # quoted as one word
        rf"(?i)(?P<before>(?:{NAME}|\"auth)(?:{_QUOTE})?(?:: +|=|:(?={_QUOTE}))(?:{_QUOTE})?)"
        + _VALUE,
        rf"(?P<before>--(?:[a-z]+-)?(?:token|password) +(?:{_QUOTE})?)(?!-){_VALUE}",
        rf"(?P<before>\blogin [^\n|;&]{{0,200}}?-p +(?:{_QUOTE})?){_VALUE}",
        rf"(?P<before>\bcurl [^\n|;&]{{0,200}}?(?:-u|--user) +(?:{_QUOTE})?[^\s:]+:){_VALUE}",
        # Base64, wrapped or not. Last, or it would take a part of a token and leave the rest.
        rf"(?<!{_BASE64})(?:{_NOT_HEX}{_BASE64}{{64,76}}{_BREAK})+{_BASE64}*"
        r"(?=[\n\\'\"]|-----END|\Z)",
        rf"(?<!{_BASE64}){_NOT_HEX}{_BASE64}{{120,}}",
        rf"LS0tLS1CRUdJTi{_BASE64}*",  # -----BEGIN, encoded
    )
]
_SECRET = re.compile(rf"kind(?:{_QUOTE})?: ?(?:{_QUOTE})?Secret\b")
_SECRET_DATA = re.compile(
    r"""(?:data|stringData)\\*["']: ?\{[^}]*"""
    r"|^(?P<indent> *)(?:data|stringData):\n(?:(?P=indent) +.*\n?)+",
    re.MULTILINE,
)
_ENTRY_VALUE = re.compile(rf"(?P<before>[\w.](?:{_QUOTE})?: ?(?:{_QUOTE})?)(?!\{{){_VALUE}")
_ASSIGNED = re.compile(rf"""(?i){NAME}=["']?({_VALUE})""")
_LITERAL = re.compile(
    r"""(?P<before>(?P<quote>["'])?--from-literal[= ](?P<inner>["'])?(?P<key>[\w.-]+)=["']?)"""
    rf"""(?P<value>(?(quote)[^"'\n]+|(?(inner)[^"'\n]+|{_VALUE})))"""
)
_ON_A_SECRET = re.compile(r"\bkubectl\b.*\bsecrets?\b")
# A Secret holds these too, and they would be missed in every other place where they stand.
_PUBLIC_KEY = re.compile(r"(?:user|name|host|url|server|type|project|port|database|db)$", re.I)
_SHORTEST, _SHORTEST_KNOWN, _LONGEST_KNOWN = 8, 6, 500
_LONGEST = 4 << 20


def redacted(text: str, limit: int | None = None, known: set[str] | None = None) -> str:
    """Beyond `limit` characters the middle goes. `known` secrets go too, and it gains new ones."""
    if len(text) > _LONGEST:
        return f"[{len(text)} characters, too many to search for secrets]"
    known = set() if known is None else known
    if len(text) >= _SHORTEST:
        text = _by_structure(text, known)
    text = without(known, text)
    if limit is None or len(text) <= 4 * limit:
        text = _by_patterns(text, known) if len(text) >= _SHORTEST else text
        return text if limit is None else _clipped(text, limit, len(text))
    # Patterns are slow and look at little, so they are spared the middle.
    return _clipped(_by_patterns(_clipped(text, 4 * limit, len(text)), known), limit, len(text))


def without(known: set[str], text: str) -> str:
    for secret in sorted((each for each in known if each in text), key=len, reverse=True):
        text = text.replace(secret, MARK)
    return text


def remember(secret: str, known: set[str]) -> None:
    """With the forms that it takes on its way into a Secret, and out of one."""
    forms = [secret, base64.b64encode(secret.encode(errors="replace")).decode()]
    with suppress(ValueError):
        forms.append(base64.b64decode(secret, validate=True).decode().strip())
    if _SHORTEST_KNOWN <= len(secret) <= _LONGEST_KNOWN and secret not in MARK:
        known |= {form for form in forms if len(form) >= _SHORTEST_KNOWN}


def _clipped(text: str, limit: int, whole: int) -> str:
    if len(text) <= limit:
        return text
    return f"{text[: limit // 2]}\n[... {whole - limit} characters ...]\n{text[-(limit // 2) :]}"


def _by_structure(text: str, known: set[str]) -> str:
    is_command = bool(_ON_A_SECRET.search(text[:200]))
    parts, reached = [], 0
    for found in secret_values.find(text, is_about_a_secret=is_command):
        if not _PUBLIC_KEY.search(found.key):
            remember(found.value.strip(), known)
        if found.start >= reached:
            written = text[found.start : found.end]
            quote = written[0] if written[0] in "\"'" and written[0] == written[-1] else ""
            parts += [text[reached : found.start], quote, MARK, quote]
            reached = found.start + len(written.rstrip())
    return "".join([*parts, text[reached:]])


def _by_patterns(text: str, known: set[str]) -> str:
    for assigned in _ASSIGNED.findall(text):
        remember(assigned, known)
    if "--from-literal" in text and _ON_A_SECRET.search(text):
        for literal in _LITERAL.finditer(text):
            if not _PUBLIC_KEY.search(literal["key"]):
                remember(literal["value"], known)
        text = _LITERAL.sub(rf"\g<before>{MARK}", text)
    if _KEY_DATA.search(text):
        text = _KUBECONFIG.sub("[a kubeconfig, redacted]", text)
    text = "\n---\n".join(map(_without_secret_data, text.split("\n---\n")))
    for rule in _RULES:
        text = rule.sub(rf"\g<before>{MARK}" if rule.groupindex else MARK, text)
    return text


def _without_secret_data(document: str) -> str:
    """Whatever their names, the values in a Secret are secret."""
    if not _SECRET.search(document):
        return document
    return _SECRET_DATA.sub(lambda data: _ENTRY_VALUE.sub(rf"\g<before>{MARK}", data[0]), document)
