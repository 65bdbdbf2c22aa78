"""A miniature lab: a question, a file to write, and a scene to mend."""

TASKS = """
from kindlab.learn import Solution, expect, task

@task("Count", brief="Count to three.", hints=["One.", "Two."], questions={"last": "The last?"})
def count(work):
    expect(work.answers.last == 3, "3", found=str(work.answers.last), look="Count again.")

@count.solution
def _(shop):
    return Solution("It is so.", answers={"last": 3})

@task("Write", brief="Write a.yaml.", hints=["Any."])
def write(work):
    expect(work.folder.read("a.yaml").documents == [{"a": 1}], "a: 1", found="other", look="Edit.")

@write.solution
def _(shop):
    return Solution("Like this.", files={"a.yaml": "a: 1\\n"})

@task("Mend", brief="Mend it in {namespace}.", hints=["Look."], namespace="demo")
def mend(work):
    work.get("configmaps", "mended")

@mend.scene
def _(shop):
    shop.kubectl("create configmap broken")
"""
