"""Writes true pages of ten commands and three pods, of which no two are the same."""

from pathlib import Path

_PAGE = """\
# Lesson {n}: the shop's settings

A Deployment keeps its pods running, and a ConfigMap holds their settings. Start with the settings:

```console
$ kubectl create configmap settings-{n} --from-literal=colour={colour}
configmap/settings-{n} created
$ kubectl get configmap settings-{n} -o jsonpath='{{.data.colour}}'
{colour}
```

Save this as `shop-{n}.yaml`:

```yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: shop-{n}
spec:
  replicas: 3
  selector:
    matchLabels:
      app: shop-{n}
  template:
    metadata:
      labels:
        app: shop-{n}
    spec:
      containers:
        - name: web
          image: nginx
          envFrom:
            - configMapRef:
                name: settings-{n}
```

## Start the pods

```console
$ kubectl apply -f shop-{n}.yaml
deployment.apps/shop-{n} created
$ kubectl get pods -l app=shop-{n}
NAME                      READY   STATUS    RESTARTS   AGE
shop-{n}-65d846d465-8kx2p   1/1     Running   0          9s
shop-{n}-65d846d465-tq7zn   1/1     Running   0          9s
shop-{n}-65d846d465-w4m9c   1/1     Running   0          9s
$ kubectl get deployment shop-{n}
NAME     READY   UP-TO-DATE   AVAILABLE   AGE
shop-{n}   3/3     3            3           12s
```

Each pod finds the setting in its environment:

```bash
kubectl exec deployment/shop-{n} -- sh -c 'echo $colour'
```

The output is:

```text
{colour}
```

## Give them an address

```console
$ kubectl expose deployment shop-{n} --port={port} --target-port=80
service/shop-{n} exposed
$ kubectl get service shop-{n}
NAME     TYPE        CLUSTER-IP     EXTERNAL-IP   PORT(S)    AGE
shop-{n}   ClusterIP   10.96.41.207   <none>        {port}/TCP   3s
$ kubectl label service shop-{n} colour={colour}
service/shop-{n} labeled
$ kubectl get services -l colour={colour} -o name
service/shop-{n}
```
"""
_COLOURS = ("red", "green", "blue", "yellow", "violet", "orange", "grey")


def write_pages(within: Path, count: int) -> Path:
    """Returns their folder."""
    (folder := within / f"pages-{count}").mkdir(exist_ok=True)
    for n in range(count):
        text = _PAGE.format(n=n, colour=_COLOURS[n % len(_COLOURS)], port=8000 + n)
        (folder / f"lesson-{n:03}.md").write_text(text)
    return folder
