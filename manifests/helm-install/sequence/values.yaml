replicas: 1
badTemplate: false
badYaml: false
