apiVersion: v2
name: strict
description: Has a schema that wants strings
version: 1.0.0
