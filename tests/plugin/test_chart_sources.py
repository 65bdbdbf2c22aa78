"""The chart repository and the OCI registry, used from a miniature lab."""

import pytest

REPOSITORY = """
@claim("Publishes folders and archives")
def test_publish(helm, chart_repository):
    helm("create web")
    chart_repository.publish("web")
    chart_repository.publish("web", "1.0.0", "2.0.0")
    helm("package web --version 3.0.0")
    chart_repository.publish("web-3.0.0.tgz")
    helm("repo add local", chart_repository.url)
    found = helm("search repo web --versions -o json").json()
    assert [chart.version for chart in found] == ["3.0.0", "2.0.0", "1.0.0", "0.1.0"]
    assert helm("show chart local/web --version 2.0.0").documents()[0].version == "2.0.0"

@claim("Stops")
def test_stop(helm, chart_repository):
    chart_repository.stop()
    assert "connection refused" in helm.fails("repo add local", chart_repository.url).stderr
"""

REGISTRY = """
@claim("Serves what was pushed", needs=NEEDS)
def test_push(helm, registry):
    helm("create web")
    helm("package web")
    digest = registry.push("web-0.1.0.tgz")
    assert "name: web" in helm(f"show chart {registry.url}/web@{digest} --plain-http").stdout
"""


def test_repository_serves_what_is_published_until_it_is_stopped(course, offline):
    course.write(REPOSITORY)
    ran = course.run()
    assert course.verdicts() == {"publish": "confirmed", "stop": "confirmed"}, ran.text


def test_registry_without_its_need_is_an_error_that_names_it(course, offline):
    course.write(REGISTRY.replace("NEEDS", "[]"))
    course.run()
    result = course.results()["push"]
    assert result["verdict"] == "error"
    assert "needs 'registry'" in result["reason"]


@pytest.mark.cluster
def test_registry_serves_a_pushed_chart_by_its_digest(course, kept_cluster):
    course.write(REGISTRY.replace("NEEDS", '["registry"]'))
    ran = course.run("--cluster-name", kept_cluster["name"])
    assert course.verdicts() == {"push": "confirmed"}, ran.text
