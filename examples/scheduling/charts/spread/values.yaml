replicas: 2
oneEach: true
