apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-upbox
  annotations:
    # Deleting this object deletes the XRDs, and with them every box.
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
spec:
  package: ghcr.io/acme/configuration-upbox:v0.2.0
  # With an AWS provider from another registry or path, this keeps Crossplane from installing a second.
  # Install the Function yourself then, with function.yaml.
  # skipDependencyResolution: true
