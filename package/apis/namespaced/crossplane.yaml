# scripts/package fills in the function's repository and version.
apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-upbox-namespaced
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Namespaced Upbox and UpboxSet, EC2 lab boxes for the attendees of a workshop.
spec:
  crossplane:
    # Earlier versions refuse an activation policy in a Configuration.
    version: ">=v2.0.3-0"
  dependsOn:
    - apiVersion: pkg.crossplane.io/v1
      kind: Function
      package: REPOSITORY/function-upbox
      version: ">=VERSION"
    - apiVersion: pkg.crossplane.io/v1
      kind: Provider
      package: xpkg.upbound.io/upbound/provider-aws-ec2
      version: ">=v2.0.0, <v3.0.0"
