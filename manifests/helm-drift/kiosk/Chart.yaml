apiVersion: v2
name: kiosk
description: A web server, its Service and a ConfigMap
version: 0.1.0
