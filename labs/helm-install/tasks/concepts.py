"""What the lesson has a learner try before the install: reading a chart, and --set."""

from kindlab.learn import (
    Question,
    Solution,
    Work,
    Workshop,
    grade,
    number,
    one_of,
    right_answers,
    task,
    tr,
    wording,
)

from .forms import grade_flag, set_flag, word
from .supplies import ARCHIVE, fetch_helm, fetch_helm_and_chart

_DEFAULTS = {
    "replicas": Question(
        "How many Traefik pods run if you give no values?",
        "1",
        "Look for replicas under deployment.",
        form=number("pod", "replica", "réplique", "réplica", "traefik"),
        mistakes={"2": "That is the lesson's choice. The question is about the chart's default."},
    ),
    "service-type": Question(
        "What type of Service does the chart create?",
        "LoadBalancer",
        "Look for type under service.spec.",
        form=one_of(
            {
                "ClusterIP": ["cluster ip"],
                "NodePort": ["node port"],
                "LoadBalancer": [
                    "load balancer",
                    "type LoadBalancer",
                    "type: LoadBalancer",
                    "Service LoadBalancer",
                    "LoadBalancer Service",
                    "Service de type LoadBalancer",
                ],
                "ExternalName": [],
            }
        ),
        mistakes={"ClusterIP": "That is Kubernetes' default. The chart has one of its own."},
    ),
    "web-port": Question(
        "On which port of the pod does the entry point web listen?",
        "8000",
        "Look under ports.web.",
        form=number("port", "port:", "/tcp"),
        mistakes={"80": "That is exposedPort, the Service's. The pod listens on another."},
    ),
    "gateways": Question(
        "How many Gateway objects does the chart create if you give no values?",
        "0",
        "Two keys decide it: gateway.enabled and providers.kubernetesGateway.enabled.",
        form=number("gateway", "object", "objet", "passerelle"),
        mistakes={"1": "gateway.enabled is true, but it counts only once the provider is on."},
    ),
}


@task(
    "Read the chart's defaults",
    brief="Read the Traefik chart's default values, and say what an install with none would do.",
    hints=[
        f"`helm show values {ARCHIVE}` prints them. The lesson quotes all that you need, under "
        "Lire avant d'installer.",
        "The keys are under deployment, service, ports.web, gateway and providers.",
        f"`helm template traefik {ARCHIVE}` shows what they amount to.",
    ],
    questions=wording(_DEFAULTS),
)
def read_defaults(work: Work) -> None:
    grade(work.answers, _DEFAULTS)


read_defaults.preparation(fetch_helm_and_chart)


@read_defaults.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "One pod listens on 8000, behind port 80 of a LoadBalancer Service. gateway.enabled is "
            "true, but the Gateway API provider is off, so there is no Gateway."
        ),
        answers=right_answers(_DEFAULTS),
    )


_TRAPS = {
    "type-of-yes": Question(
        "What type does --set debug=yes give: boolean, integer or string?",
        "string",
        "--set converts only true, false, null and integers.",
        form=one_of(
            {
                "boolean": ["bool", "booléen", "booleen", "ブール値", "真偽値"],
                "integer": ["int", "entier", "số nguyên", "整数"],
                "string": [
                    "str",
                    "text",
                    "texte",
                    "chaîne",
                    "chaine",
                    "chaîne de caractères",
                    "chaine de caracteres",
                    "chuỗi",
                    "文字列",
                ],
            }
        ),
        mistakes={"boolean": "In a values file it would be. --set knows only true and false."},
    ),
    "comma": Question(
        "Which flag passes hosts=a,b as the text a,b, with nothing escaped: --set, --set-string "
        "or --set-literal?",
        "--set-literal",
        'Two of them split at the comma, and fail with: key "b" has no value.',
        form=set_flag(),
        mistakes={"--set-string": "It changes the type, and still splits at the comma."},
    ),
    "dots": Question(
        "Which key does --set annotations.example.com/nom=x put directly under annotations?",
        "example",
        "Every dot that is not escaped opens another level.",
        form=word(tr("the name of one key"), after="key |clé "),
        mistakes={"example.com/nom": r"That takes an escaped dot: example\.com/nom."},
    ),
    "list-length": Question(
        "A chart's default env lists two variables. How many does it list after "
        "--set 'env[0].value=debug'?",
        "1",
        "An index makes a new list. What becomes of the chart's?",
        form=number("variable", "element", "élément", "item"),
        mistakes={"2": "Maps merge with the chart's defaults. Lists do not."},
    ),
}


@task(
    "Foresee the traps of --set",
    brief="Say what Helm makes of four values that are given on the command line.",
    hints=[
        "Read Les pièges de --set again: types, commas, dots and lists.",
        "--set has a small parser of its own, which does not follow YAML's rules.",
        "The chart scratch prints its values. Try `helm template s scratch --set debug=yes`.",
    ],
    questions=wording(_TRAPS),
    files=["scratch", "signalements", "v-a.yaml", "v-b.yaml", "v-liste.yaml"],
)
def set_traps(work: Work) -> None:
    grade(work.answers, {key: asked for key, asked in _TRAPS.items() if key != "comma"})
    grade_flag(work, "comma", _TRAPS["comma"], {"hosts": "a,b"})


set_traps.preparation(fetch_helm)


@set_traps.solution
def _(shop: Workshop) -> Solution:
    return Solution(
        tr(
            "--set converts only true, false, null and integers. Like --set-string, it splits at "
            "commas and nests at dots. An index makes a new list, which replaces the chart's."
        ),
        answers=right_answers(_TRAPS),
    )
