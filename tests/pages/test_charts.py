"""A page gets its course's chart at the publisher's addresses, which its terminal answers."""

import pytest
from support.pages import planned

COURSE = """
[charts.shop]
repository = "https://charts.example.test/stable"
also_at = ["oci://registry.example.test/charts", "http://mirror.example.test:8080"]
version = "1.2.3"
"""
PAGE = """
    <!-- kindlab: needs chart:shop -->
    ~~~console
    $ helm repo add acme https://charts.example.test/stable/
    $ helm repo update
    $ helm show values acme/shop --version 1.2.3 > defaults.yaml
    $ cat defaults.yaml
    colour: red
    $ helm install one acme/shop --version=1.2.3 --set note=1.2.3
    $ helm install two oci://registry.example.test/charts/shop --version 1.2.3
    $ helm list
    NAME NAMESPACE REVISION UPDATED STATUS CHART APP VERSION
    one default 1 ... deployed shop-1.2.3 7
    two default 1 ... deployed shop-1.2.3 7
    $ kubectl get configmap one -o jsonpath='{.data.said}'
    red 1.2.3
    $ helm create own
    Creating own
    ~~~
"""
TEMPLATE = """
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
data:
  said: {{ .Values.colour }} {{ .Values.note }}
"""


def chart_of(lessons, version, colour="red"):
    """Returns the option that gives it, so that no publisher is asked."""
    lessons.add("kindlab.toml", COURSE)
    lessons.add(
        "shop/Chart.yaml", f'apiVersion: v2\nname: shop\nversion: {version}\nappVersion: "7"'
    )
    lessons.add("shop/values.yaml", f"colour: {colour}\n")
    lessons.add("shop/templates/said.yaml", TEMPLATE)
    return "--chart=shop=shop"


def statuses(steps):
    return " ".join(step["status"] for step in steps)


@pytest.mark.parametrize(
    ("needs", "command", "action"),
    [
        ("chart:shop", "helm repo add a https://charts.example.test/stable", "run"),
        ("chart:shop", "helm pull shop --repo http://mirror.example.test:8080/", "run"),
        ("chart:shop", "helm pull oci://registry.example.test/charts/shop:1.2.3", "run"),
        ("chart:shop", "helm pull oci://registry.example.test/charts/shopping", "skip"),
        ("chart:shop", "helm repo add a https://charts.example.test/other", "skip"),
        ("pods", "helm repo add a https://charts.example.test/stable", "skip"),
    ],
)
def test_only_the_addresses_of_a_needed_chart_are_open(tmp_path, needs, command, action):
    (tmp_path / "kindlab.toml").write_text(COURSE)

    page = planned(tmp_path, f"<!-- kindlab: needs {needs} -->\n~~~sh\n{command}\n~~~")

    assert page.steps[0].action == action


@pytest.mark.cluster
@pytest.mark.xdist_group("pages")
class TestOnACluster:
    @pytest.mark.parametrize("helm", ["4", pytest.param("3", marks=pytest.mark.full)])
    def test_helm_gets_it_from_the_repository_and_the_registry(self, lessons, helm):
        more = """
            ~~~console
            $ helm show chart shop --repo http://mirror.example.test:8080 | grep ^version
            version: 1.2.3
            $ helm search repo acme
            NAME CHART VERSION APP VERSION DESCRIPTION
            acme/shop 2.0.0 8
            $ helm pull acme/shop --version 1.0.0
            $ helm pull acme/other
            $ helm pull oci://registry.example.test/charts/shop --version 1.0.0
            $ helm show values acme/shop
            colour: blue
            ~~~
        """.replace("\n        ", "\n")

        steps = lessons.steps(PAGE + more, chart_of(lessons, "1.2.3"), f"--helm={helm}")

        assert statuses(steps[:9]) == "ran ran ran matched ran ran matched matched matched"
        assert [step["reason"] for step in steps[:9]] == [None] * 9
        assert statuses(steps[9:]) == "matched ran blocked blocked blocked differs"
        assert all("has one version" in step["reason"] for step in steps[10:14])

    def test_another_version_stands_in_under_its_own_name(self, lessons):
        steps = lessons.steps(PAGE, chart_of(lessons, "1.1.0", colour="green"))

        assert statuses(steps) == "ran ran ran ran ran ran matched blocked matched"
        assert all("shop 1.1.0 stands in for 1.2.3" in step["reason"] for step in steps[2:8])
        assert "not compared" in steps[3]["reason"]
        transcript = str(lessons.results()["page.md"]["transcript"])
        assert "--version=1.1.0 --set note=1.2.3" in transcript
        assert "shop-1.2.3" not in transcript

    def test_without_the_chart_only_its_steps_are_blocked(self, lessons):
        lessons.add("kindlab.toml", COURSE)
        lessons.add("plain.md", "~~~sh\nls\n~~~")
        assert lessons.course.kindlab("prefetch", "plain.md").status == 0

        steps = lessons.steps(PAGE, "--offline")

        assert statuses(steps) == "blocked " * 8 + "matched"
        assert "--chart shop=PATH" in steps[0]["reason"]
        assert (lessons.results()["page.md"]["verdict"], lessons.ran.status) == ("blocked", 0)
