# What an application team adds to publish nginx through Traefik.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata:
  name: web
spec:
  gatewayClassName: traefik
  listeners:
    # The port of Traefik's `web` entry point in the pod, not the Service's 80.
    - { name: http, protocol: HTTP, port: 8000 }
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata:
  name: nginx
spec:
  parentRefs:
    - name: web
  rules:
    - backendRefs:
        - { name: nginx, port: 80 }
