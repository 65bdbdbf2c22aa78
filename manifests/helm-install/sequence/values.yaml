badTemplate: false
badYaml: false
