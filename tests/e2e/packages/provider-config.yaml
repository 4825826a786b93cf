# Stands in for the provider family's own definition.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterproviderconfigs.aws.m.upbound.io
spec:
  group: aws.m.upbound.io
  scope: Cluster
  names: {kind: ClusterProviderConfig, plural: clusterproviderconfigs}
  versions:
    - name: v1beta1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
