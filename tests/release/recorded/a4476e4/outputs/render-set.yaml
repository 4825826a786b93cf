apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: UpboxSet
metadata:
  name: class
  namespace: default
status:
  total: 5
  ready: 0
  boxes:
    user-01:
      name: acme-training-user-01
      phase: Creating
    user-02:
      name: acme-training-user-02
      phase: Creating
    user-03:
      name: acme-training-user-03
      phase: Creating
    user-04:
      name: acme-training-user-04
      phase: Creating
    user-05:
      name: acme-training-user-05
      phase: Creating
---
apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: acme-training-user-01
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/company: acme
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    crossplane.io/composition-resource-name: upbox-user-01
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: UpboxSet
    name: class
    controller: true
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    size: small
    zone: a
    providerConfigName: default
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb user-01@example.org
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-01
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-01
    controller: true
spec:
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox.default.acme-acme-training-user-01
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox.default.acme-acme-training-user-01
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox.default.acme-acme-training-user-01
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-01
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-01
    controller: true
spec:
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb user-01@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-01
    controller: true
spec:
  forProvider:
    description: Allow all access
    name: upbox.default.acme-acme-training-user-01
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-01
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-01
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: acme-training-user-02
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/company: acme
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    crossplane.io/composition-resource-name: upbox-user-02
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: UpboxSet
    name: class
    controller: true
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    size: small
    zone: a
    providerConfigName: default
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO8wSivxE01Tv2OOqJCyeT7SvsqSK4BwReP1XqNBMBb1 user-02@example.org
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-02
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-02
    controller: true
spec:
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox.default.acme-acme-training-user-02
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox.default.acme-acme-training-user-02
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox.default.acme-acme-training-user-02
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-02
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-02
    controller: true
spec:
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO8wSivxE01Tv2OOqJCyeT7SvsqSK4BwReP1XqNBMBb1 user-02@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-02
    controller: true
spec:
  forProvider:
    description: Allow all access
    name: upbox.default.acme-acme-training-user-02
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-02
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-02
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: acme-training-user-03
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/company: acme
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    crossplane.io/composition-resource-name: upbox-user-03
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: UpboxSet
    name: class
    controller: true
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    size: small
    zone: a
    providerConfigName: default
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILdm+KQB40o/JyjqLDxIasNOUcnUY32d49dei5XY1I7E user-03@example.org
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-03
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-03
    controller: true
spec:
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox.default.acme-acme-training-user-03
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox.default.acme-acme-training-user-03
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox.default.acme-acme-training-user-03
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-03
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-03
    controller: true
spec:
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILdm+KQB40o/JyjqLDxIasNOUcnUY32d49dei5XY1I7E user-03@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-03
    controller: true
spec:
  forProvider:
    description: Allow all access
    name: upbox.default.acme-acme-training-user-03
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-03
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-03
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: acme-training-user-04
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/company: acme
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    crossplane.io/composition-resource-name: upbox-user-04
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: UpboxSet
    name: class
    controller: true
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    size: small
    zone: a
    providerConfigName: default
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAgLqsYRKd0pWp846o7gyWQF3ddOVmXfKIBAh0z6cRUT user-04@example.org
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-04
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-04
    controller: true
spec:
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox.default.acme-acme-training-user-04
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox.default.acme-acme-training-user-04
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox.default.acme-acme-training-user-04
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-04
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-04
    controller: true
spec:
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAgLqsYRKd0pWp846o7gyWQF3ddOVmXfKIBAh0z6cRUT user-04@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-04
    controller: true
spec:
  forProvider:
    description: Allow all access
    name: upbox.default.acme-acme-training-user-04
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-04
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-04
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: acme-training-user-05
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/company: acme
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    crossplane.io/composition-resource-name: upbox-user-05
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: UpboxSet
    name: class
    controller: true
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    size: small
    zone: a
    providerConfigName: default
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMlxZO4pcwwjCpthIxNdCt/dLGsvnKHRe9smDXLlPXTH user-05@example.org
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: Instance
metadata:
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-05
    upbox.aws.platform.upbound.io/owner: training
  annotations:
    upbox.aws.platform.upbound.io/keep-for: 72h
    crossplane.io/composition-resource-name: instance
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-05
    controller: true
spec:
  forProvider:
    ami: ami-0123456789abcdef0
    associatePublicIpAddress: true
    instanceType: t4g.small
    keyName: upbox.default.acme-acme-training-user-05
    region: eu-west-1
    subnetIdSelector:
      matchLabels:
        access: public
        networks.aws.platform.upbound.io/network-id: lab-network
        zone: eu-west-1a
    tags:
      Name: upbox.default.acme-acme-training-user-05
    vpcSecurityGroupIdSelector:
      matchControllerRef: true
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: KeyPair
metadata:
  name: upbox.default.acme-acme-training-user-05
  namespace: default
  labels:
    upbox.aws.platform.upbound.io/id: upbox.default.acme-acme-training-user-05
  annotations:
    crossplane.io/composition-resource-name: key
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-05
    controller: true
spec:
  forProvider:
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMlxZO4pcwwjCpthIxNdCt/dLGsvnKHRe9smDXLlPXTH user-05@example.org
    region: eu-west-1
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroup
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sg
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-05
    controller: true
spec:
  forProvider:
    description: Allow all access
    name: upbox.default.acme-acme-training-user-05
    region: eu-west-1
    vpcIdSelector:
      matchLabels:
        networks.aws.platform.upbound.io/network-id: lab-network
  managementPolicies:
  - "*"
  providerConfigRef:
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-outbound-all
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-05
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
---
apiVersion: ec2.aws.m.upbound.io/v1beta1
kind: SecurityGroupRule
metadata:
  namespace: default
  annotations:
    crossplane.io/composition-resource-name: sgr-ssh
  ownerReferences:
  - apiVersion: aws.m.platform.upbound.io/v1alpha1
    kind: Upbox
    name: acme-training-user-05
    controller: true
spec:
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
    kind: ClusterProviderConfig
    name: default
