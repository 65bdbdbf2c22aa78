"""Hints in the sentences around a block.

The page's structure decides most things, in any language. These words only settle doubts, so a
language that is missing here costs a skipped block rather than a wrong verdict.
"""

import re


def _any_of(words: str) -> re.Pattern[str]:
    return re.compile(words, re.IGNORECASE)


OUTPUT = _any_of(
    r"output|result|respon[sd]|should (?:see|get|show|look)|will (?:see|show)|\bprints?\b|returns"
    r"|salida|saída|sortie|résultat|ausgabe|ergebnis|risultat|wynik|вывод|результат|kết quả"
    r"|输出|輸出|结果|結果|出力|출력|결과"
)
ALTERNATIVE = _any_of(
    r"^\W*(?:or|ou|oder|oppure|o bien|или|hoặc)\b|alternativ|instead|another way|you can also"
    r"|otra forma|outra forma|caso queira|autre façon|または|或者|또는"
)
EDIT = _any_of(
    r"\b(?:edit|chang|modif|updat|replac|remov|alter|cambi|ändern|bearbeit|измен|sửa)|修改|编辑|編集|変更|수정"
)
ADDITION = _any_of(
    r"\b(?:add|append|insert|añad|agreg|adicion|ajout|hinzu|добав|thêm)|添加|追加|추가"
)
CREATION = _any_of(
    r"\b(?:creat|sav|writ|named|called|crea|cri[ae]|guard|salv|cré|erstell|speicher|созда|сохран|tạo|lưu)"
    r"|创建|保存|作成|생성|저장"
)
FAILURE = _any_of(
    r"\b(?:will|should|must|would|expected to) (?:\w+ )?(?:fail|time out|not work"
    r"|be (?:rejected|denied|refused|forbidden|blocked))|\b(?:it|this|that|which|command) fails\b"
    r"|\b(?:get|see|returns?|produces?|gives?|expect) (?:an?|the following) error|^# *fails\b"
    r"|\bexpect\w*:? (?:an? )?(?:time ?out|fail|error|forbidden)"
    r"|fallará|falhará|vai falhar|échou|schlägt fehl|失敗します|会失败|실패합니다|sẽ (?:bị )?lỗi"
)
_FILE = re.compile(
    r"(?<![\w./:-])(?:[.~]?/)?(?:[\w.-]+/)*"
    r"(?:[\w.-]*\w\.(?:ya?ml|json|txt|tpl|sh|conf|properties|html|toml|ini|cfg|env|py|js)|Dockerfile)"
    r"(?![\w/-]|\.\w)",
    re.ASCII,
)
_LINK = re.compile(r"\]\(<?([^()\s<>#]+)[^()]*\)")


def files_in(text: str) -> list[str]:
    return [found.removeprefix("./") for found in _FILE.findall(_LINK.sub("]", text))]


def links_in(text: str) -> list[str]:
    return [target for target in _LINK.findall(text) if ":" not in target]


def code_spans(text: str) -> list[str]:
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", text)]


def sentences(text: str) -> list[str]:
    return re.split(r"(?<=[.!?])\s+|。", text.strip())
