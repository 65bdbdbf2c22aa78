hostPath: /tmp
