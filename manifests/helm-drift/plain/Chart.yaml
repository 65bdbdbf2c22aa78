apiVersion: v2
name: plain
description: One ConfigMap, with no labels or annotations of its own
version: 0.1.0
