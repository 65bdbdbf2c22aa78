replicaCount: 3
image: { tag: "1.2.1" }
