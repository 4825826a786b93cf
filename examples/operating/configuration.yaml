# The Configuration, and the guards against deleting classes by way of it or of their namespace.
# The annotations keep Argo CD and Flux from pruning any of them.
apiVersion: pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-upbox
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  package: ghcr.io/acme/configuration-upbox:v0.2.0
  # With an AWS provider from another registry or path, this keeps Crossplane from installing a second.
  # Install the Function yourself then, with function.yaml.
  # skipDependencyResolution: true
---
# Crossplane v2 calls this kind deprecated. It is the one that v1 has too.
apiVersion: apiextensions.crossplane.io/v1alpha1
kind: Usage
metadata:
  name: configuration-upbox
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  of:
    apiVersion: pkg.crossplane.io/v1
    kind: Configuration
    resourceRef:
      name: configuration-upbox
  reason: deleting it deletes every class and every disk for good; to do that, first delete this Usage
---
# The rest refuses to delete a namespace that holds a protected set or box. It needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: upbox-namespace-of-a-set
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  # Without the namespaced API there is no such kind, and nothing to protect.
  failurePolicy: Ignore
  paramKind: {apiVersion: aws.m.platform.upbound.io/v1alpha1, kind: UpboxSet}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}
  validations:
    - expression: "false"
      messageExpression: >-
        'it holds the UpboxSet ' + params.metadata.name + ', and deleting it deletes the disks for good; ' +
        'to do that, first set spec.parameters.deletionProtection to false'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: upbox-namespace-of-a-set
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: upbox-namespace-of-a-set
  validationActions: [Deny]
  paramRef:
    selector: {matchLabels: {crossplane.io/in-use: "true"}}
    parameterNotFoundAction: Allow
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: upbox-namespace-of-a-box
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  # Without the namespaced API there is no such kind, and nothing to protect.
  failurePolicy: Ignore
  paramKind: {apiVersion: aws.m.platform.upbound.io/v1alpha1, kind: Upbox}
  matchConstraints:
    resourceRules:
      - {apiGroups: [""], apiVersions: [v1], resources: [namespaces], operations: [DELETE]}
  validations:
    - expression: "false"
      messageExpression: >-
        'it holds the Upbox ' + params.metadata.name + ', and deleting it deletes the disk for good; ' +
        'to do that, first set spec.parameters.deletionProtection to false'
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: upbox-namespace-of-a-box
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    kustomize.toolkit.fluxcd.io/prune: disabled
spec:
  policyName: upbox-namespace-of-a-box
  validationActions: [Deny]
  paramRef:
    selector: {matchLabels: {crossplane.io/in-use: "true"}}
    parameterNotFoundAction: Allow
