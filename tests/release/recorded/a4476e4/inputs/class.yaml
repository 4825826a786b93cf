# A set as `kubectl get upboxset class -o yaml` shows it, cut down to what `access` reads.
apiVersion: aws.platform.upbound.io/v1alpha1
kind: UpboxSet
metadata:
  name: class
status:
  boxes:
    user-01:
      name: acme-training-user-01
      phase: Running
      publicIp: 203.0.113.11
    user-02:
      name: acme-training-user-02
      phase: Stopped
    user-03:
      name: acme-training-user-03
      phase: Creating
      problem: CloudError
    user-04:
      phase: Invalid
      problem: TruncatedKey
  problems:
  - reason: CloudError
    field: spec.parameters.users.user-03
    message: the vCPU quota is used up
  - reason: TruncatedKey
    field: spec.parameters.users.user-04.publicKey
    message: is cut off
