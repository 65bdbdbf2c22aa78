apiVersion: v2
name: signalements
description: Stands in for the course's application, and is only ever rendered
version: 1.0.0
