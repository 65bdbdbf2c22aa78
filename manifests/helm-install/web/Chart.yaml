apiVersion: v2
name: web
description: nginx behind a Service, with switches that keep it from getting ready
version: 1.0.0
