apiVersion: aws.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: solo
status:
  id: upbox-acme-solo
  instanceId: ""
  publicIp: ""
  phase: Creating
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: Instance
metadata:
  labels:
    upbox.aws.platform.upbound.io/id: upbox-acme-solo
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.platform.upbound.io/v1alpha1
    kind: Upbox
    name: solo
    controller: true
spec:
  deletionPolicy: Delete
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox-acme-solo
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox-acme-solo
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    name: default
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox-acme-solo
  labels:
    upbox.aws.platform.upbound.io/id: upbox-acme-solo
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.platform.upbound.io/v1alpha1
    kind: Upbox
    name: solo
    controller: true
spec:
  deletionPolicy: Delete
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb user-01@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    name: default
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.platform.upbound.io/v1alpha1
    kind: Upbox
    name: solo
    controller: true
spec:
  deletionPolicy: Delete
  forProvider:
    description: Allow all access
    name: upbox-acme-solo
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    name: default
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.platform.upbound.io/v1alpha1
    kind: Upbox
    name: solo
    controller: true
spec:
  deletionPolicy: Delete
  forProvider:
    cidrBlocks:
    - 0.0.0.0/0
    description: Allow all outbound traffic
    fromPort: 0
    protocol: "-1"
    region: eu-west-1
    securityGroupIdSelector:
      matchControllerRef: true
    toPort: 0
    type: egress
  managementPolicies:
  - "*"
  providerConfigRef:
    name: default
---
apiVersion: ec2.aws.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.platform.upbound.io/v1alpha1
    kind: Upbox
    name: solo
    controller: true
spec:
  deletionPolicy: Delete
  forProvider:
    cidrBlocks:
    - 0.0.0.0/0
    description: SSH access from everywhere
    fromPort: 22
    protocol: tcp
    region: eu-west-1
    securityGroupIdSelector:
      matchControllerRef: true
    toPort: 22
    type: ingress
  managementPolicies:
  - "*"
  providerConfigRef:
    name: default
