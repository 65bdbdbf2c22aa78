apiVersion: v2
name: scratch
description: A PVC declared among the templates
version: 0.1.0
