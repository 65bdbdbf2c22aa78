"""The one place that takes credentials out of results, before any format sees them.

The text may have been cut anywhere, or be a Python repr or JSON with its line breaks escaped, so
key material is also known by its looks, without the name or header that stood before it.
"""

import re
from dataclasses import is_dataclass, replace
from typing import Any, TypeVar

_Value = TypeVar("_Value")

MARK = "[redacted]"
_BASE64 = "[A-Za-z0-9+/=]"
_BREAK = r"(?:\r?\n|\\+n) *"
_QUOTE = r"""\\*["']"""
_NAME = (
    r"(?:token|password|passwd|secret[-_]?(?:access[-_]?)?key|client[-_]?secret|api[-_]?key"
    r"|private[-_]?key|(?:key|certificate|authority)-data|tls\.key|\.dockerconfigjson)"
)
_SECRET_NAME = re.compile(rf"{_NAME}$", re.IGNORECASE)
_KEY_DATA = re.compile(rf"(?:key|certificate|authority)-data(?:{_QUOTE})?: ")
_KUBECONFIG = re.compile(rf"(?:apiVersion: v1{_BREAK})?(?:{_QUOTE})?clusters(?:{_QUOTE})?:.*", re.S)
# automountServiceAccountToken: false, and a token that is a variable or a template, hide nothing.
_HARMLESS = rf"(?!(?:true|false|null|None)\b|\$[({{A-Z_]|\{{[{{\s}}]|{re.escape(MARK)})"
_VALUE = rf"""{_HARMLESS}(?:(?<=")(?:[^"\\\n]|\\[^"]|\\"(?![,}}\\]))+|(?<=')[^'\n]+|[^\s"'\\]+)"""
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
        r"(?P<before>://[^\s/:@]*:)[^\s/]+(?=@)",
        r"(?P<before>://)[\w-]{20,}(?=@)",
        rf"(?i)(?P<before>(?:{_NAME}|\"auth)(?:{_QUOTE})?(?:: +|=|:(?={_QUOTE}))(?:{_QUOTE})?)"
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
_SHORTEST = 8


def redacted(value: _Value) -> _Value:
    """A copy of a report, a result or any part of one, with every text in it made safe."""
    copy: Any = value
    if isinstance(value, str):
        copy = _text(value) if len(value) >= _SHORTEST else value
    elif isinstance(value, list):
        copy = [redacted(item) for item in value]
    elif isinstance(value, dict):
        copy = {key: _entry(key, item) for key, item in value.items()}
    elif is_dataclass(value) and not isinstance(value, type):
        copy = replace(value, **redacted(vars(value)))
    return copy  # type: ignore[no-any-return]


def _entry(key: object, value: object) -> object:
    return MARK if isinstance(value, str) and _SECRET_NAME.search(str(key)) else redacted(value)


def _text(text: str) -> str:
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
