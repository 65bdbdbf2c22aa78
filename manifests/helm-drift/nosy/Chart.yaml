apiVersion: v2
name: nosy
description: What a reader should catch before installing. The role is unbound and no pod starts.
version: 0.1.0
