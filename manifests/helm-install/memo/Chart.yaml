apiVersion: v2
name: memo
description: One ConfigMap and some notes, for releases that need no pod
version: 1.0.0
