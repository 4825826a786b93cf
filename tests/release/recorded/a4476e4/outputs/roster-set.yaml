apiVersion: aws.m.platform.upbound.io/v1alpha1
kind: UpboxSet
metadata:
  name: class
  namespace: default
spec:
  parameters:
    company: acme
    owner: training
    networkId: lab-network
    amiId: ami-0123456789abcdef0
    keepFor: 72h
    users:
      user-01:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIGPyl/r2uo0dZSyBK/WIrlVZlEfcOLyUT01vj6ACp2rb user-01@example.org
      user-02:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIO8wSivxE01Tv2OOqJCyeT7SvsqSK4BwReP1XqNBMBb1 user-02@example.org
      user-03:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILdm+KQB40o/JyjqLDxIasNOUcnUY32d49dei5XY1I7E user-03@example.org
      user-04:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAgLqsYRKd0pWp846o7gyWQF3ddOVmXfKIBAh0z6cRUT user-04@example.org
      user-05:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIMlxZO4pcwwjCpthIxNdCt/dLGsvnKHRe9smDXLlPXTH user-05@example.org
      user-06:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIDmzFZZJu6TiNbZGevPIPVn//ApL1s5x33+g2M+iSGM5 user-06@example.org
      user-07:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAILopsZn3LU0JgokzMOgEsClPaDLGw24eNmdCUr4iumcd user-07@example.org
      user-08:
        publicKey: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIPjZ69zXuwgVCbWPcVl4mNCXLhf+OrLuYFHq5HV/YpkC eddsa-key-20260106
