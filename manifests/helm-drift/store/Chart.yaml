apiVersion: v2
name: store
description: A StatefulSet with one volume
version: 0.1.0
