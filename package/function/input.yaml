# Describes the step's input. It is never installed in a cluster.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: inputs.upbox.fn.crossplane.io
spec:
  group: upbox.fn.crossplane.io
  scope: Namespaced
  names:
    kind: Input
    plural: inputs
    categories: [crossplane]
  versions:
  - name: v1alpha1
    served: true
    storage: true
    schema:
      openAPIV3Schema:
        type: object
        description: The optional input of a function-upbox step.
        properties:
          apiVersion:
            type: string
          kind:
            type: string
          metadata:
            type: object
          step:
            type: string
            enum: [upbox, upboxset]
            description: >-
              What to compose, for an XRD of your own with the same parameters.
              Without it, the XR's group and kind decide.
          extendedStatus:
            type: boolean
            description: >-
              Whether the XRD has the status fields of this project's XRDs.
              Without it, an Upbox gets only id, instanceId and publicIp, and a set gets no status.
          policy:
            type: boolean
            description: >-
              Whether the step follows the EnvironmentConfig upbox-policy, if the cluster has one.
              It needs Crossplane v1.18.
