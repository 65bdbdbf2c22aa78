"""What the lesson has a learner try before the install: reading a chart, and --set."""

from kindlab.learn import Question, Solution, grade, right_answers, task, wording

_SHOW = "`helm show values traefik/traefik --version 41.6.1`"
_DEFAULTS = {
    "replicas": Question(
        "How many Traefik pods run if you give no values?",
        "1",
        "Look for replicas under deployment.",
        also=["one"],
        mistakes={"2": "That is the lesson's choice. The question is about the chart's default."},
    ),
    "service-type": Question(
        "What type of Service does the chart create?",
        "LoadBalancer",
        "Look for type under service.spec.",
        also=["load balancer"],
        mistakes={"ClusterIP": "That is Kubernetes' default. The chart has one of its own."},
    ),
    "web-port": Question(
        "On which port of the pod does the entry point web listen?",
        "8000",
        "Look under ports.web.",
        mistakes={"80": "That is exposedPort, the Service's. The pod listens on another."},
    ),
    "gateways": Question(
        "How many Gateway objects does the chart create if you give no values?",
        "0",
        "Two keys decide it: gateway.enabled and providers.kubernetesGateway.enabled.",
        also=["none", "zero"],
        mistakes={"1": "gateway.enabled is true, but it counts only once the provider is on."},
    ),
}


@task(
    "Read the chart's defaults",
    brief="Read the Traefik chart's default values, and say what an install with none would do.",
    hints=[
        f"{_SHOW} prints them. The lesson quotes all that you need, under Lire avant d'installer.",
        "The keys are under deployment, service, ports.web, gateway and providers.",
        "`helm template traefik traefik/traefik --version 41.6.1` shows what they amount to.",
    ],
    questions=wording(_DEFAULTS),
)
def read_defaults(work):
    grade(work.answers, _DEFAULTS)


@read_defaults.solution
def _(shop):
    return Solution(
        "One pod listens on 8000, behind port 80 of a LoadBalancer Service. gateway.enabled is "
        "true, but the Gateway API provider is off, so there is no Gateway.",
        answers=right_answers(_DEFAULTS),
    )


_TRAPS = {
    "type-of-yes": Question(
        "What type does --set debug=yes give: boolean, integer or string?",
        "string",
        "--set converts only true, false, null and integers.",
        also=["str", "text"],
        mistakes=dict.fromkeys(
            ("boolean", "bool"), "In a values file it would be. --set knows only true and false."
        ),
    ),
    "comma": Question(
        "Which flag passes hosts=a,b as the text a,b, with nothing escaped: --set, --set-string "
        "or --set-literal?",
        "--set-literal",
        'Two of them split at the comma, and fail with: key "b" has no value.',
        also=["set-literal", "literal"],
        mistakes={"--set-string": "It changes the type, and still splits at the comma."},
    ),
    "dots": Question(
        "Which key does --set annotations.example.com/nom=x put directly under annotations?",
        "example",
        "Every dot that is not escaped opens another level.",
        mistakes={"example.com/nom": r"That takes an escaped dot: example\.com/nom."},
    ),
    "list-length": Question(
        "A chart's default env lists two variables. How many does it list after "
        "--set 'env[0].value=debug'?",
        "1",
        "An index makes a new list. What becomes of the chart's?",
        also=["one"],
        mistakes={"2": "Maps merge with the chart's defaults. Lists do not."},
    ),
}


@task(
    "Foresee the traps of --set",
    brief="Say what Helm makes of four values that are given on the command line.",
    hints=[
        "Read Les pièges de --set again: types, commas, dots and lists.",
        "--set has a small parser of its own, which does not follow YAML's rules.",
        "Try them: give a chart one template, `{{ toYaml .Values }}`, and run `helm template`.",
    ],
    questions=wording(_TRAPS),
)
def set_traps(work):
    grade(work.answers, _TRAPS)


@set_traps.solution
def _(shop):
    return Solution(
        "--set converts only true, false, null and integers. Like --set-string, it splits at "
        "commas and nests at dots. An index makes a new list, which replaces the chart's.",
        answers=right_answers(_TRAPS),
    )
