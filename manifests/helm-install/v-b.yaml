replicaCount: 5
