apiVersion: aws.platform.upbound.io/v1alpha1
kind: Upbox
metadata:
  name: solo
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    keepFor: 72h
    publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb user-01@example.org
