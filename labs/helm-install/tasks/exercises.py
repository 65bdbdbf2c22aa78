"""The lesson's three exercises."""

import re

from kindlab.learn import Question, Solution, expect, grade, right_answers, task, wording

from .choices import FILE, KEYS, shown
from .command import parse, seconds

_PRECEDENCE = {
    "replicas": Question(
        "What replicaCount does the template receive?",
        "4",
        "From weakest to strongest: the chart's defaults, the files in order, then --set.",
        also=["four"],
        mistakes={
            "6": "b.yaml is typed last, but Helm merges all the files before it applies any --set.",
            "2": "The chart's default is the weakest source of all.",
        },
    ),
    "without-set": Question(
        "And if --set replicaCount=4 is left out?",
        "6",
        "Helm merges the files from left to right.",
        also=["six"],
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
)
def precedence(work):
    grade(work.answers, _PRECEDENCE)


@precedence.solution
def _(shop):
    return Solution(
        "--set beats every file, wherever it is typed. Among files, the last wins.",
        answers=right_answers(_PRECEDENCE),
    )


def _tag(source, right, look, mistakes):
    return Question(
        f"Which tag is rendered with {source}?",
        right,
        look,
        also=[f"app:{right}"],
        mistakes={f"{app}{tag}": why for tag, why in mistakes.items() for app in ("", "app:")},
    )


_TAGS = {
    "set-decimal": _tag(
        "--set image.tag=1.20",
        "1.20",
        "--set converts only true, false, null and integers.",
        {"1.2": "That takes a number, and --set never reads one with a decimal point."},
    ),
    "set-zero": _tag(
        "--set image.tag=0123",
        "0123",
        "--set converts only true, false, null and integers.",
        dict.fromkeys(("123", "83"), "To --set, digits that start with a zero are no integer."),
    ),
    "set-year": _tag(
        "--set image.tag=2024", "2024", "It is an integer. How does a template print one?", {}
    ),
    "force-string": Question(
        "That 2024 is an integer, which a chart's schema may refuse. Which flag, in place of "
        "--set, makes it a string?",
        "--set-string",
        "Look among the --set-... flags of `helm template --help`.",
        also=[
            f"{dashes}set-{kind}{example}"
            for dashes in ("--", "")
            for kind in ("string", "literal")
            for example in ("", " image.tag=2024")
        ],
        mistakes={"--set-json": "To JSON, 2024 is a number too. Another flag needs no quoting."},
    ),
    "file-decimal": _tag(
        "tag: 1.20, unquoted, in a values file",
        "1.2",
        "A values file follows YAML's rules, in which that is a number.",
        {"1.20": "Unquoted in YAML, that is a number, and a number has no trailing zero."},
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
        "Try it: put that line in the only template of a chart, and run `helm template`.",
    ],
    questions=wording(_TAGS),
)
def numeric_tags(work):
    grade(work.answers, _TAGS)


@numeric_tags.solution
def _(shop):
    return Solution(
        "With --set all three tags print as typed: 1.20 and 0123 stay strings, and 2024 is an "
        'integer unless you use --set-string. In a file 1.20 is the number 1.2, so write "1.20".',
        answers=right_answers(_TAGS),
    )


_CHART, _VERSION = "oci://ghcr.io/traefik/helm/traefik", "41.6.1"
_RISK = {
    "risk": Question(
        "What does an exact version spare a pipeline, that ^41.0.0 does not? (a) pods that never "
        "get ready, (b) a chart that changes from one run to the next, (c) an outdated image",
        "b",
        "Run the same pipeline in three months. What does ^41.0.0 match by then?",
        also=["a chart that changes from one run to the next"],
        mistakes={"a": "That is what waiting and rolling back are for."},
    )
}


@task(
    "Write the safe install command",
    brief=f"""
        Write one Helm command, for Helm 3 or 4. It is read, and never run. It must:
          - install the release traefik in the namespace traefik, which does not exist yet;
          - take exactly version {_VERSION}, or a digest, from {_CHART};
          - take the four choices from {FILE}, with no --set for their keys;
          - undo everything if Traefik is not ready after five minutes at most.
        """,
    hints=[
        "Start from the command of 4. Les options de sécurité de l'installation.",
        "An OCI chart needs no `helm repo add`: its address takes the place of traefik/traefik.",
        "It takes --version, --namespace, --create-namespace, -f, --timeout, and --atomic "
        "(--rollback-on-failure in Helm 4).",
    ],
    questions={
        "command": "The command. For several lines, write | here, and indent them below.",
        **wording(_RISK),
    },
)
def safe_install(work):
    text = work.answers["command"]
    expect(isinstance(text, str), "a command", found=shown(text), look="Put it in single quotes.")
    command = parse(text)
    _expect_an_install(command)
    _expect_the_pinned_chart(command)
    _expect_the_namespace(command)
    _expect_the_values(command)
    _expect_a_way_back(command)
    grade(work.answers, _RISK)


def _expect_an_install(command):
    expect(
        command.verb == "install" or (command.verb == "upgrade" and command.is_on("install")),
        "`helm install`, or `helm upgrade --install`",
        found=f"helm {command.verb}",
        look="There is no release yet, and only those two create one.",
    )
    expect(
        command.last("dry-run", "none") in {"none", "false"} and not command.is_on("help"),
        "a command that installs",
        found="one that only prints",
        look="Leave out --dry-run and --help.",
    )
    expect(
        len(command.arguments) == 2 and command.arguments[0] == "traefik",
        "two arguments: the release's name, traefik, and then the chart",
        found=" ".join(command.arguments) or "none",
        look="A switch such as --wait takes a value only after an equals sign."
        if len(command.arguments) > 2
        else "The form is `helm install NAME CHART`.",
    )


def _expect_the_pinned_chart(command):
    address, _, digest = command.arguments[1].partition("@")
    expect(
        address.removeprefix(_CHART)[:1] in {"", ":"} and address.startswith(_CHART),
        f"the chart {_CHART}",
        found=command.arguments[1],
        look="A chart in a registry is named by its whole address, oci:// included.",
    )
    expect(
        not digest or re.fullmatch("sha256:[0-9a-f]{64}", digest),
        "a whole digest: sha256: and 64 hexadecimal digits",
        found=digest,
        look=f"`helm pull {_CHART} --version {_VERSION}` prints it.",
    )
    versions = {address.removeprefix(_CHART)[1:], command.last("version").removeprefix("=")} - {""}
    expect(
        versions == {_VERSION} or (digest and not versions),
        f"exactly version {_VERSION} of the chart",
        found=" and ".join(sorted(versions)) or "no version",
        look="With a range, or with no --version, Helm takes the newest that fits on the day."
        if not versions or re.search(r"[~^*xX<>]", "".join(versions))
        else "--version is the chart's version, with no v, and not Traefik's own.",
    )


def _expect_the_namespace(command):
    expect(
        command.last("namespace") == "traefik",
        "the namespace traefik",
        found=command.last("namespace") or "none, so Helm would use the context's",
        look="Name it with --namespace or -n.",
    )
    expect(
        command.is_on("create-namespace"),
        "a command that creates the namespace",
        found="one that fails while the namespace is absent",
        look="Helm creates it only with --create-namespace.",
    )


def _expect_the_values(command):
    files = [file for given in command.flags.get("values", []) for file in given.split(",")]
    expect(
        any(re.search(r"(^|[/.])traefik-values\.ya?ml$", file) for file in files),
        f"the values of {FILE}",
        found=", ".join(files) or "no values file",
        look="Pass it with -f or --values.",
    )
    sets = [v for flag, values in command.flags.items() if flag.startswith("set") for v in values]
    overridden = [key for key in KEYS if any(f",{key}=" in f",{given}" for given in sets)]
    expect(
        not overridden,
        f"the four choices as {FILE} makes them",
        found=f"a --set for {', '.join(overridden)}",
        look="--set beats the file, and leaves no trace in Git. Leave it out.",
    )


def _expect_a_way_back(command):
    expect(
        command.is_on("atomic") or command.is_on("rollback-on-failure"),
        "an install that is undone if it fails",
        found="--wait alone, which leaves a failed release in place"
        if "wait" in command.flags
        else "nothing that undoes it",
        look="That is --atomic, which Helm 4 calls --rollback-on-failure.",
    )
    timeout = command.last("timeout", "5m")
    expect(
        0 < (seconds(timeout) or 0) <= 300,
        "a time-out of five minutes at most",
        found=f"--timeout {timeout}",
        look="Helm wants a number with a unit, such as 90s or 2m.",
    )


@safe_install.solution
def _(shop):
    command = (
        f"helm install traefik {_CHART} --version {_VERSION} -n traefik --create-namespace"
        f" -f {FILE} --atomic --timeout 5m"
    )
    return Solution(
        "An exact version gives the same chart at every run, and a digest holds even if a tag is "
        "moved. --atomic waits, and uninstalls on failure; Helm 4 calls it --rollback-on-failure. "
        "To run this on kind with Helm 3, add --set service.spec.type=NodePort.",
        answers={"command": command, **right_answers(_RISK)},
    )
