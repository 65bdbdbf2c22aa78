"""Which value wins, and how values merge. The chart `scratch` prints what it receives."""

from kindlab import claim

from .lesson import PRECEDENCE, SET_TRAPS, VALUES

IMAGE = "ghcr.io/lyneko-formation/signalements"


@claim(
    "Of two values files the last wins, and a key that neither sets keeps its default.",
    section=PRECEDENCE,
)
def test_last_values_file_wins(helm):
    (deployment,) = helm.template("s signalements -f v-a.yaml -f v-b.yaml")
    (reversed_files,) = helm.template("s signalements -f v-b.yaml -f v-a.yaml")

    assert deployment.spec.replicas == 5
    assert deployment.spec.template.spec.containers[0].image == f"{IMAGE}:1.2.1"
    assert reversed_files.spec.replicas == 3


@claim(
    "--set beats every values file, even one that comes later in the command.",
    section=PRECEDENCE,
)
def test_set_beats_files(helm, shell):
    (deployment,) = helm.template("s signalements -f v-a.yaml -f v-b.yaml --set replicaCount=7")
    assert deployment.spec.replicas == 7
    assert deployment.spec.template.spec.containers[0].image == f"{IMAGE}:1.2.1"

    shell.write("a.yaml", {"replicaCount": 3})
    shell.write("b.yaml", {"replicaCount": 6})
    (exercise,) = helm.template("s signalements -f a.yaml --set replicaCount=4 -f b.yaml")
    assert exercise.spec.replicas == 4


@claim(
    "From weakest to strongest, in whatever order they are typed: files, --set-json, --set, "
    "--set-string, --set-file, --set-literal.",
    section=PRECEDENCE,
)
def test_set_family_order(helm, shell):
    shell.write("k.yaml", {"k": "values"})
    shell.write("k.txt", "set-file")
    weakest_first = {
        "values": "--values=k.yaml",
        "set-json": '--set-json=k="set-json"',
        "set": "--set=k=set",
        "set-string": "--set-string=k=set-string",
        "set-file": "--set-file=k=k.txt",
        "set-literal": "--set-literal=k=set-literal",
    }

    flags = []
    for strongest, flag in weakest_first.items():
        flags.append(flag)
        assert helm.template("s scratch", *flags)[0].k == strongest
        assert helm.template("s scratch", *reversed(flags))[0].k == strongest


@claim(
    "A map merges with the chart's default, while a list replaces it whole.",
    section=PRECEDENCE,
)
def test_maps_merge_lists_replace(helm):
    (defaults,) = helm.template("s scratch")
    (values,) = helm.template("s scratch -f v-liste.yaml")

    assert [variable.name for variable in defaults.env] == ["LOG_LEVEL", "TZ"]
    assert values.env == [{"name": "LOG_LEVEL", "value": "debug"}]
    assert values.etiquettes == {"cycle": "recette", "equipe": "voirie"}


@claim(
    "A full copy of values.yaml freezes that version's defaults, where a minimal file follows "
    "them. A diff of two versions' renders reveals a changed default.",
    section=VALUES,
)
def test_copied_defaults_freeze(helm, shell):
    shell.write("minimal.yaml", {"etiquettes": {"cycle": "recette"}})
    shell("helm show values scratch | sed s/prod/recette/ > copy.yaml")
    helm("package scratch --version 1.0.0")
    shell("helm show values scratch-1.0.0.tgz | sed s/voirie/mobilite/ > scratch/values.yaml")
    helm("package scratch --version 2.0.0")

    (minimal,) = helm.template("s scratch-2.0.0.tgz -f minimal.yaml")
    (copied,) = helm.template("s scratch-2.0.0.tgz -f copy.yaml")
    assert minimal.etiquettes == {"cycle": "recette", "equipe": "mobilite"}
    assert copied.etiquettes == {"cycle": "recette", "equipe": "voirie"}

    changes = shell(
        "diff <(helm template s scratch-1.0.0.tgz -f minimal.yaml)"
        " <(helm template s scratch-2.0.0.tgz -f minimal.yaml) | grep '^[<>]'",
        check=False,  # diff exits with 1 when it finds a difference
    )
    assert changes.stdout.splitlines() == ["<   equipe: voirie", ">   equipe: mobilite"]


@claim(
    "null, in --set or in a file, removes a key that comes from the chart's defaults.",
    section=SET_TRAPS,
)
def test_null_removes_default(helm, shell):
    shell.write("null.yaml", "etiquettes: null\n")

    assert list(helm.template("s scratch")[0]) == ["env", "etiquettes"]
    assert list(helm.template("s scratch --set etiquettes=null")[0]) == ["env"]
    assert list(helm.template("s scratch -f null.yaml")[0]) == ["env"]
