apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: maintenancewindows.scheduling.example.com
spec:
  group: scheduling.example.com
  scope: Namespaced
  names: { kind: MaintenanceWindow, plural: maintenancewindows, singular: maintenancewindow }
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [node]
              properties:
                node: { type: string }
                minutes: { type: integer, default: 30, maximum: 120 }
