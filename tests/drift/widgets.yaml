apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.GROUP }
spec:
  group: GROUP
  scope: Namespaced
  preserveUnknownFields: false
  names: { kind: Widget, plural: widgets, shortNames: [] }
  versions:
    - name: v1
      served: true
      storage: true
      deprecated: false
      subresources: { status: {} }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              properties:
                free: { type: object, x-kubernetes-preserve-unknown-fields: true }
                tags: { type: array, x-kubernetes-list-type: set, items: { type: string } }
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [id]
                  items: { type: object, required: [id], properties: { id: { type: string } } }
                steps:
                  type: array
                  items:
                    type: object
                    required: []
                    properties:
                      name: { type: string, nullable: false, description: "" }
                      tries: { type: integer, default: 3, minimum: 0 }
