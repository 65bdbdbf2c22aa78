apiVersion: v2
name: ledger
description: A StatefulSet with a volume for each replica
version: 0.1.0
