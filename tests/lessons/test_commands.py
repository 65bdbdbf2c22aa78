"""Finding a lesson's commands, and telling them from its sentences and outputs."""

import pytest

from kindlab.lessons.commands import Command, commands_in, words_of
from kindlab.lessons.text import LessonText

PLAIN = """\
Premiers pas
kubectl create namespace shop
kubectl annotate ns shop note='créé à la main, une fois.'
kubectl rollout status attend la fin, puis rend la main.
helm create écrit un chart :
$ helm template s chart \\
    --set a=1
a: 1
for v in 1 2; do
kubectl scale deployment web --replicas=$v
done
code=1
Ready=True PodsReady: all is well
NAME=web
kubectl get pod $NAME
The command that you will type most often in the whole course is
kubectl get pods --watch which needs no other flag and
lists them.
helm list is the one to type when you have lost track
kubectl apply -f .
"""


def found_in(name, text):
    return [(it.line, words_of(it.text)) for it in commands_in(LessonText(name, text))]


def test_plain_text():
    assert found_in("lesson.txt", PLAIN) == [
        (2, "kubectl create namespace shop"),
        (3, "kubectl annotate ns shop note='créé à la main, une fois.'"),
        (6, "helm template s chart --set a=1"),
        (9, "for v in 1 2; do kubectl scale deployment web --replicas=$v done"),
        (14, "NAME=web"),
        (15, "kubectl get pod $NAME"),
        (20, "kubectl apply -f ."),
    ]


def test_markdown():
    page = "helm list\n\n```console\n$ kubectl get ns\nNAME\n```\n\n```yaml\nkind: Pod\n```\n"

    assert found_in("lesson.md", page) == [(4, "kubectl get ns")]


@pytest.mark.parametrize(
    ("shown", "typed", "is_it"),
    [
        ("helm get manifest <name> -n <ns>  # the last", "helm get manifest web -n shop", True),
        ("helm get manifest <name> -n <ns>", "helm get manifest web -n shop --revision 1", False),
        ("kubectl get secret v1.<name>.v1", "kubectl get secret v1.web.v1", True),
        ("helm diff upgrade ...", "helm diff upgrade web ./web", True),
        ("kubectl get svc  ->  0", "kubectl get svc", True),
        ("echo 'a # b'", "echo 'a # c'", False),
        ("kubectl get pods", "kubectl get pods -A", False),
    ],
)
def test_a_command_counts_only_as_typed_but_for_its_placeholders(shown, typed, is_it):
    assert Command("lesson.txt", 1, shown).is_typed_as(words_of(typed)) is is_it
