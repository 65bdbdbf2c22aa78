replicaCount: 6
