import pytest

from .workloads import manifest


@pytest.fixture
def template(argocd, git):
    """An Application template for claims about generation alone. Argo CD's application controller
    is told to skip what it generates, and `annotations` show how the parameters came out."""
    repo = git.commit("apps", {"README": "Nothing is deployed from here."})

    def template(name, annotations=(), **spec):
        application = argocd.application(name, repo, **spec)
        skip = {"argocd.argoproj.io/skip-reconcile": "true"}
        application["metadata"]["annotations"] = skip | dict(annotations)
        return application

    return template


@pytest.fixture
def annotated(argocd):
    """One annotation of each of the experiment's Applications, by the Application's name."""
    return lambda key: {
        n: app.metadata.annotations[key] for n, app in argocd.applications().items()
    }


@pytest.fixture
def guestbook(demo, git):
    """Gives a demo $REPO, which like Argo CD's public examples has a Service in guestbook/."""
    service = manifest("v1", "Service", "guestbook-ui", spec={"ports": [{"port": 80}]})
    repo = git.commit("examples", {"guestbook/service.yaml": service})
    demo.given("REPO", repo, instead="https://github.com/argoproj/argocd-example-apps")
