from dataclasses import fields, replace
from pathlib import Path

import pytest

from kindlab.cli.run import request_from
from kindlab.errors import UsageError
from kindlab.runs.apart import run_apart
from kindlab.runs.request import Request


def test_every_field_survives_the_command_line():
    samples = {"report": Path("a b"), "junitxml": Path("j.xml"), "shuffle": 0, "jobs": 3}
    samples |= {"selection": ["-odd.md", "lab"], "allow_blocked": ["a/b", "c"], "assume": ["a=1"]}
    given = {
        each.name: samples.get(each.name, True if each.default is False else f"-{each.name}")
        for each in fields(Request)
    }
    settings = {"helm": "4.1.0", "chart": ["a=1.0.0", "b=2.0.0"], "offline": True}
    request = Request(**given | {"settings": settings})

    parsed = request_from(request.arguments())

    assert {name: value for name, value in parsed.settings.items() if value} == settings
    assert replace(parsed, settings=settings) == request


def test_unknown_argument_is_a_usage_error():
    with pytest.raises(UsageError, match="--stricter"):
        request_from(["--stricter"])


def test_run_apart_gives_the_report_or_the_refusal(course, offline):
    course.write('@claim("It is false")\ndef test_false(helm):\n    assert not helm("env").stdout')
    request = Request(labs=str(course.labs))

    report = run_apart(request)

    assert [(it.id, it.verdict) for it in report.claims] == [("demo/false", "broken")]
    with pytest.raises(UsageError, match="Did you mean demo/false"):
        run_apart(replace(request, selection=["demo/fals"]))
