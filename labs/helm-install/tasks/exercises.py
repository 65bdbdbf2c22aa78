"""The lesson's first two exercises, in which a learner predicts what a template receives."""

from kindlab.learn import (
    Question,
    Solution,
    Work,
    Workshop,
    grade,
    number,
    right_answers,
    task,
    tr,
    wording,
)

from .forms import grade_flag, set_flag, word
from .supplies import fetch_helm

_REPLICAS = number(
    "replica", "réplique", "réplica", "pod", "replicaCount", "replicaCount:", "replicas:"
)
_PRECEDENCE = {
    "replicas": Question(
        "What replicaCount does the template receive?",
        "4",
        "From weakest to strongest: the chart's defaults, the files in order, then --set.",
        form=_REPLICAS,
        mistakes={
            "6": "b.yaml is typed last, but Helm merges all the files before it applies any --set.",
            "2": "The chart's default is the weakest source of all.",
        },
    ),
    "without-set": Question(
        "And if --set replicaCount=4 is left out?",
        "6",
        "Helm merges the files from left to right.",
        form=_REPLICAS,
        mistakes={"3": "Of two files, it is not the first that wins."},
    ),
}


@task(
    "Predict which value wins",
    brief="""
        A chart has replicaCount: 2. a.yaml sets it to 3, and b.yaml to 6. You run:
          helm template s signalements -f a.yaml --set replicaCount=4 -f b.yaml
        """,
    hints=[
        "Read L'ordre de priorité again.",
        "The order in which you type matters among files, and not between -f and --set.",
        "Helm takes the defaults, lays a.yaml and then b.yaml over them, and applies --set last.",
    ],
    questions=wording(_PRECEDENCE),
    files=["signalements", "a.yaml", "b.yaml"],
)
def precedence(work: Work) -> None:
    grade(work.answers, _PRECEDENCE)


precedence.preparation(fetch_helm)


@precedence.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr("--set beats every file, wherever it is typed. Among files, the last wins."),
        answers=right_answers(_PRECEDENCE),
    )


_TAG = word(tr("the tag alone, or app: and the tag"), after='(?:image: "?)?app:|tag:? ')
_TAGS = {
    "set-decimal": Question(
        "Which tag is rendered with --set image.tag=1.20?",
        "1.20",
        "--set converts only true, false, null and integers.",
        form=_TAG,
        mistakes={"1.2": "That takes a number, and --set never reads one with a decimal point."},
    ),
    "set-zero": Question(
        "Which tag is rendered with --set image.tag=0123?",
        "0123",
        "--set converts only true, false, null and integers.",
        form=_TAG,
        mistakes=dict.fromkeys(
            ("123", "83"), "To --set, digits that start with a zero are no integer."
        ),
    ),
    "set-year": Question(
        "Which tag is rendered with --set image.tag=2024?",
        "2024",
        "It is an integer. How does a template print one?",
        form=_TAG,
    ),
    "force-string": Question(
        "That 2024 is an integer, which a chart's schema may refuse. Which flag, in place of "
        "--set, makes it a string?",
        "--set-string",
        "Look among the --set-... flags of `helm template --help`.",
        also=["--set-literal"],
        form=set_flag(),
        mistakes={"--set-json": "To JSON, 2024 is a number too, unless it is in double quotes."},
    ),
    "file-decimal": Question(
        "Which tag is rendered with tag: 1.20, unquoted, in a values file?",
        "1.2",
        "A values file follows YAML's rules, in which that is a number.",
        form=_TAG,
        mistakes={"1.20": "Unquoted in YAML, that is a number, and a number has no trailing zero."},
    ),
}


@task(
    "Predict what becomes of a numeric tag",
    brief="""
        A chart renders image: "app:{{ .Values.image.tag }}". Say which tag comes out, for each way
        to give one. The lesson asks only about --set; the trap that bites is in a values file.
        """,
    hints=[
        "Read Le typage de --set again. A value's type and the way it prints are two things.",
        "--set leaves alone whatever is not plainly an integer. YAML reads any number as one.",
        "The chart tagged has that line. Try `helm template s tagged --set image.tag=1.20`.",
    ],
    questions=wording(_TAGS),
    files=["tagged"],
)
def numeric_tags(work: Work) -> None:
    grade(work.answers, {key: asked for key, asked in _TAGS.items() if key != "force-string"})
    grade_flag(work, "force-string", _TAGS["force-string"], {"image": {"tag": "2024"}})


numeric_tags.preparation(fetch_helm)


@numeric_tags.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "With --set all three tags print as typed: 1.20 and 0123 stay strings, and 2024 is an "
            "integer unless you use --set-string. In a file 1.20 is the number 1.2, so write "
            '"1.20".'
        ),
        answers=right_answers(_TAGS),
    )
