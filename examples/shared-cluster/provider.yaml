# The EC2 provider under a service account with a fixed name, which an IAM role can trust.
apiVersion: pkg.crossplane.io/v1beta1
kind: DeploymentRuntimeConfig
metadata:
  name: provider-aws-ec2
spec:
  serviceAccountTemplate:
    metadata:
      name: provider-aws-ec2
      # For IRSA, name the role here. Pod Identity needs no annotation.
      # annotations:
      #   eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/upbox-provider
---
apiVersion: pkg.crossplane.io/v1
kind: Provider
metadata:
  name: upbound-provider-aws-ec2
spec:
  package: xpkg.upbound.io/upbound/provider-aws-ec2:v2.6.0
  runtimeConfigRef:
    name: provider-aws-ec2
