# scripts/package fills in the function's repository and version.
apiVersion: meta.pkg.crossplane.io/v1
kind: Configuration
metadata:
  name: configuration-upbox
  annotations:
    meta.crossplane.io/license: Apache-2.0
    meta.crossplane.io/description: Upbox and UpboxSet, EC2 lab boxes for the attendees of a workshop.
spec:
  crossplane:
    # Earlier versions leak composed resources when several XRs start together, as a class does.
    version: ">=v1.18.3-0"
  # Crossplane v1.18 knows only this spelling of a dependency.
  dependsOn:
    - function: REPOSITORY/function-upbox
      version: ">=VERSION"
    # Upstream's path and a wide range, so that a provider that is already installed stays.
    # Since v2.6.0 the v1beta1 Instance that boxes use is deprecated, so the next major version may lack it.
    - provider: xpkg.upbound.io/upbound/provider-aws-ec2
      version: ">=v1.0.0, <v3.0.0"
