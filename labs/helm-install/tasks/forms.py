"""How this lab reads answers that are a key, a tag or one of Helm's --set flags."""

import json
import re
import unicodedata
from typing import Any

from kindlab import from_yaml
from kindlab.learn import Form, Question, Unreadable, Unsolved, Work, grade, one_of, shell_words, tr

from . import command, probe
from .command import SET_FLAGS


def word(accepted: str, *, after: str = "") -> Form:
    """One word, which may be quoted, and may follow something that matches `after`."""
    marks = "[\\s\"'`«»“”「」()\\[\\]{}]*"
    pattern = re.compile(rf"(?:(?:the|la|le) )?{marks}(?:{after})?{marks}([\w./\\-]+):?{marks}\.?")

    def read(answer: str) -> str | None:
        found = pattern.fullmatch(unicodedata.normalize("NFKC", answer).casefold())
        return found[1] if found else None

    return Form(read, accepted)


def set_flag() -> Form:
    names = {flag: [flag[2:], flag.rpartition("-")[2]] for flag in (*SET_FLAGS, "--set-file")}
    return Form(one_of(names).read, tr("one --set flag, alone or followed by its key=value"))


def grade_flag(work: Work, key: str, question: Question, wanted: dict[str, Any]) -> None:
    """A flag's name is compared with the right one. A flag with its value is tried on Helm."""
    text = work.answers.text_of(key)
    if set_flag().read(text):
        return grade(work.answers, {key: question})
    flag, helm = _only_set_flag(work, key), work.offline_helm
    said = helm.ask("template", helm.saved("probe.tgz", probe.archive()), flag.word)
    if said.refusal:
        effect = tr("Helm refuses it: {error}.", error=said.refusal)
    elif (values := probe.given_to(from_yaml(said.stdout)[0]).values) != wanted:
        effect = tr("Helm makes {values} of it.", values=json.dumps(values, ensure_ascii=False))
    elif "\\," in flag.word:
        effect = tr("That works, but by an escape.")
    else:
        return None
    raise Unsolved(
        tr("another answer to: {question}", question=question.text),
        work.answers.quote_of(key),
        f"{effect} {question.mistakes.get(flag.name, question.look)}",
    )


def _only_set_flag(work: Work, key: str) -> command.Flag:
    unreadable = Unreadable(work.answers.quote_of(key), set_flag().accepted)
    text = re.sub(r"^set\b", "--set", work.answers.text_of(key).strip().strip("`"))
    if not text.startswith(("--set", "helm ")):
        raise unreadable
    words = shell_words(text)
    is_whole_command = words[0] == "helm"
    try:
        given = command.read(work, words[1:] if is_whole_command else ["template", *words])
    except Unsolved:
        raise unreadable from None
    flags = given.given(*SET_FLAGS)
    has_more = not is_whole_command and (given.arguments or flags != given.flags)
    if has_more or len(flags) != 1 or not re.search("[={]", flags[0].value or ""):
        raise unreadable
    return flags[0]
