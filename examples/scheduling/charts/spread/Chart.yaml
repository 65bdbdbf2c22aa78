apiVersion: v2
name: spread
description: A web server that puts at most one pod on each node
version: 0.2.0
