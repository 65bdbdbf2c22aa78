"""Pages on a real cluster: how they are run, and what is held against them."""

import pytest
from support.pages import markdown

pytestmark = [pytest.mark.cluster, pytest.mark.xdist_group("pages")]


def statuses(steps):
    return [step["status"] for step in steps]


def test_it_pauses_follows_and_types_back_as_a_reader_does(lessons):
    lessons.assert_true("""
        ~~~console
        $ kubectl get pods -l app=web -w
        NAME                   READY   STATUS              RESTARTS   AGE
        web-7d4b9c8f6d-abcde   0/1     ContainerCreating   0          0s
        web-7d4b9c8f6d-abcde   1/1     Running             0          2s
        $ kubectl create deployment web --image=nginx
        $ kubectl run late --image=busybox -- sh -c 'sleep 3; echo done; sleep 99'
        $ kubectl logs -f late
        done
        $ kubectl get pods -l app=web -o wide
        NAME                   READY   STATUS    RESTARTS   AGE   IP           NODE       ...
        web-7d4b9c8f6d-abcde   1/1     Running   0          9s    172.17.0.4   minikube   ...
        $ kubectl run ask --rm -it --restart=Never --image=busybox -- wget -qO- 172.17.0.4
        ...
        $ kubectl label pod web-7d4b9c8f6d-abcde seen=yes
        pod/web-7d4b9c8f6d-abcde labeled
        $ kubectl exec <web-pod> -- sh -c 'echo once >> /tmp/log; cat /tmp/log'
        once
        $ watch -n 1 kubectl get deployment web --no-headers
        web   1/1   1   1   1m
        ~~~
    """)


def test_command_that_writes_is_never_repeated(lessons):
    steps = lessons.steps("""
        ~~~console
        $ kubectl get namespace default -o name >> log; wc -l < log
        2
        $ wc -l < log
        1
        ~~~
    """)

    assert statuses(steps) == ["differs", "matched"]


def test_manifest_that_is_refused_fails_whatever_its_image_and_a_namesake_mends_nothing(lessons):
    steps = lessons.steps("""
        ~~~bash
        kubectl create -f - <<EOF
        apiVersion: apps/v1beta2
        kind: ReplicaSet
        metadata:
          name: shop
        spec:
          template:
            spec:
              containers:
              - name: web
                image: 127.0.0.1:1/shop:1
        EOF
        kubectl create -f - <<EOF
        apiVersion: v1
        kind: ConfigMap
        metadata:
          name: shop
        EOF
        kubectl delete rs shop
        ~~~
    """)

    assert statuses(steps) == ["failed", "ran", "blocked"]
    assert "no matches for kind" in steps[0]["reason"]
    assert steps[2]["reason"] == "It depends on line 2, which failed."


def test_first_cause_is_reported_and_what_follows_is_not(lessons):
    steps = lessons.steps("""
        ~~~console
        $ kubectl create configmap first --from-literl=a=1
        $ kubectl label configmap first b=2
        $ kubectl create configmap second --from-literal=a=1
        $ kubectl edit configmap second
        $ kubectl get configmap second -o jsonpath='{.data.a}'
        2
        $ kubectl create serviceaccount third
        serviceaccount "third" created
        $ kubectl get serviceaccount fourth | cat
        ~~~
    """)

    assert statuses(steps) == [
        *("failed", "blocked", "ran", "skipped", "blocked", "differs", "failed")
    ]
    assert (steps[1]["reason"], steps[4]["reason"]) == (
        "It depends on line 2, which failed.",
        "It depends on line 5, which was skipped.",
    )
    assert lessons.ran.status == 1


def test_what_needs_a_skipped_variable_or_file_is_blocked(lessons):
    steps = lessons.steps("""
        ~~~bash
        export TEAM=<your-team>
        echo "$TEAM"
        TEAM=blue
        echo "$TEAM"
        vi new.yaml
        kubectl apply -f new.yaml
        ~~~
    """)

    assert statuses(steps) == ["skipped", "blocked", "ran", "ran", "skipped", "blocked"]


def test_what_this_machine_lacks_blocks_its_own_steps_alone(lessons):
    steps = lessons.steps("""
        ~~~console
        $ kubectl run db --image=localhost:1/acme/db:1
        $ kubectl wait pod/db --for=condition=Ready --timeout=100s
        $ frobnicate --now
        $ sudo touch /etc/motd
        $ kubectl top nodes
        $ echo still
        still
        ~~~
    """)

    assert statuses(steps) == [*["blocked"] * 5, "matched"]
    for step, name in zip(
        steps, ["acme/db", "acme/db", "frobnicate", "root", "metrics"], strict=False
    ):
        assert name in step["reason"]
    assert (lessons.results()["page.md"]["verdict"], lessons.ran.status) == ("blocked", 0)


def test_pull_that_is_meant_to_fail_fails(lessons):
    steps = lessons.steps("""
        ~~~console
        $ kubectl create deployment web --image=nginx:1.161
        $ kubectl rollout status deployment web
        Waiting for deployment "web" rollout to finish: 0 of 1 updated replicas are available...
        $ kubectl get pods
        NAME                   READY   STATUS             RESTARTS   AGE
        web-7d4b9c8f6d-x7k2p   0/1     ImagePullBackOff   0          40s
        ~~~
    """)

    assert statuses(steps) == ["ran", "ran", "matched"]


def test_addresses_stand_for_the_courses_files(lessons):
    lessons.add("kindlab.toml", 'urls."https://example.com/course" = "files"')
    lessons.add("files/hello.txt", "hello\n")

    lessons.assert_true("""
        ~~~console
        $ curl -sO https://example.com/course/hello.txt && cat hello.txt
        hello
        $ wget -qO- https://example.com/course/hello.txt
        hello
        $ git clone https://example.com/course.git
        Cloning into 'course'...
        $ cat course/hello.txt
        hello
        ~~~
    """)


def test_other_ways_to_do_the_same_are_no_fault(lessons):
    steps = lessons.steps("""
        ~~~bash
        kubectl create configmap a --from-literal=x=1
        # or
        kubectl create configmap a --from-literal=x=2
        kubectl delete configmap a
        kubectl delete cm/a
        kubectl create secret generic b
        kubectl create secret generic b
        ~~~
    """)

    assert statuses(steps) == ["ran", "ran", "ran", "skipped", "ran", "failed"]


def test_page_that_can_run_nothing_is_blocked_and_needs_no_cluster(course):
    course.add("page.md", markdown("~~~bash\nvi a\n~~~"))

    ran = course.kindlab("run", "page.md", "--json", "--report=report")

    (result,) = ran.json()["claims"]
    assert (result["verdict"], ran.json()["environment"]["engine"]) == ("blocked", None)
