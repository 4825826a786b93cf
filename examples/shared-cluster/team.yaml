# One team: its namespace, what its trainers may do, and what keeps them to the policy's limits.
# For another team, replace every team-a. The trainers are the members of the group team-a-trainers.
apiVersion: v1
kind: Namespace
metadata:
  name: team-a
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: upbox-trainer
  namespace: team-a
rules:
  # Neither kind has `update`: the admission policy below takes whoever has it for Crossplane or an admin.
  - apiGroups: [aws.m.platform.upbound.io]
    resources: [upboxsets]
    verbs: [get, list, watch, create, patch, delete]
  # `sync` and `password` note on a box what they have done.
  - apiGroups: [aws.m.platform.upbound.io]
    resources: [upboxes]
    verbs: [get, list, watch, patch]
  # Whoever could write one of these could have AWS do anything that the provider may.
  - apiGroups: [ec2.aws.m.upbound.io]
    resources: [eipassociations, eips, instances, instancestates, keypairs, securitygrouprules, securitygroups, subnets, vpcs]
    verbs: [get, list, watch]
  - apiGroups: [route53.aws.m.upbound.io]
    resources: [records]
    verbs: [get, list, watch]
  - apiGroups: [aws.m.upbound.io]
    resources: [providerconfigs]
    verbs: [get]
  # The classes' seeds and API keys. Keep no other Secret in this namespace.
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, create, patch, delete]
  - apiGroups: [""]
    resources: [events]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: upbox-trainers
  namespace: team-a
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: upbox-trainer}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: team-a-trainers}
---
# `plan` and `new` read the policy, and `doctor` the rest. None of it holds a secret.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: upbox-trainers-team-a
rules:
  - apiGroups: [apiextensions.crossplane.io]
    resources: [environmentconfigs]
    resourceNames: [upbox-policy]
    verbs: [get]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [compositions]
    resourceNames: [upboxes.aws.m.platform.upbound.io, upboxsets.aws.m.platform.upbound.io]
    verbs: [get]
  - apiGroups: [apiextensions.crossplane.io]
    resources: [usages]
    verbs: [list]
  - apiGroups: [pkg.crossplane.io]
    resources: [configurations, functions, providers]
    verbs: [list]
  - apiGroups: [aws.m.upbound.io]
    resources: [clusterproviderconfigs]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations, validatingadmissionpolicies, validatingadmissionpolicybindings]
    resourceNames: [crossplane-no-usages, upbox-namespace-of-a-set, upbox-namespace-of-a-box, upbox-trainers-team-a]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: upbox-trainers-team-a
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: upbox-trainers-team-a}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: Group, name: team-a-trainers}
---
# The function enforces the limits, so a trainer must not keep Crossplane from calling it. This needs Kubernetes 1.30.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: upbox-trainers-team-a
spec:
  matchConstraints:
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: team-a}
    resourceRules:
      - {apiGroups: [aws.m.platform.upbound.io], apiVersions: ["*"], resources: [upboxes, upboxsets], operations: [CREATE, UPDATE]}
  matchConditions:
    - name: a-trainer
      expression: >-
        !authorizer.group(request.resource.group).resource(request.resource.resource)
        .namespace(request.namespace).check('update').allowed()
  variables:
    - name: before
      expression: "oldObject == null ? dyn({}) : dyn(oldObject)"
  validations:
    - expression: >-
        object.metadata.?annotations[?'crossplane.io/paused'].orValue('')
        in ['', variables.before.?metadata.?annotations[?'crossplane.io/paused'].orValue('')]
      message: only an admin may pause a class or a box, as it would then not stop or expire
    - expression: object.?spec.?crossplane.orValue({}) == variables.before.?spec.?crossplane.orValue({})
      message: only an admin may set spec.crossplane, as another Composition may not follow the policy
    - expression: object.metadata.?finalizers.orValue([]) == variables.before.?metadata.?finalizers.orValue([])
      message: only an admin may change the finalizers, as an instance could then outlive its box
    - expression: size(object.metadata.?annotations.orValue({})) + size(object.metadata.?labels.orValue({})) <= 1000
      message: give at most 1,000 labels and annotations, as the function does not read an object with very many
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: upbox-trainers-team-a
spec:
  policyName: upbox-trainers-team-a
  validationActions: [Deny]
