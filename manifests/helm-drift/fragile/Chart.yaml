apiVersion: v2
name: fragile
description: A ConfigMap, followed on request by an object that spoils the upgrade
version: 0.1.0
