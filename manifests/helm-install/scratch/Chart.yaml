apiVersion: v2
name: scratch
description: Prints the values that it receives
version: 1.0.0
