# What every class gets, may have and costs. docs/shared-cluster.md describes each field.
# `kubectl upbox doctor` says whether it can be read.
apiVersion: apiextensions.crossplane.io/v1beta1
kind: EnvironmentConfig
metadata:
  name: upbox-policy
data:
  # A trainer who meets a limit is told to ask them.
  admin: the platform team
  defaults:
    # amiId: ami-0123456789abcdef0
    encryptDisk: true
    tags: {team: labs}
  limits:
    # In each namespace, over all its classes
    maxBoxes: 40
    instanceTypes: ["t4g.*"]
    maxDiskGiB: 100
    # From when a box is made, so allow for the days before the class.
    maxLifetime: 30d
    providerConfigs: [default]
    # allowedCidrs: [198.51.100.0/24]
  # Only `plan` reads these. They are examples; take yours from AWS's price list.
  prices:
    currency: USD
    instanceHour: {t4g.micro: 0.0084, t4g.small: 0.0168, t4g.medium: 0.0336, t4g.large: 0.0672, t4g.xlarge: 0.1344}
    diskGiBMonth: 0.08
    addressHour: 0.005
  namespaces:
    team-a:
      limits: {maxBoxes: 200}
