# The provider gets short-lived credentials from EKS, so no Secret holds a key.
apiVersion: aws.m.upbound.io/v1beta1
kind: ClusterProviderConfig
metadata:
  name: default
spec:
  credentials:
    # Or IRSA
    source: PodIdentity
