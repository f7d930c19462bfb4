apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: shop
spec:
  cidrBlocks:
    - 10.20.0.0/16
  enableDNSHostnames: true
  disallowSecurityGroupDefaultRules: true
  tags:
    - key: Name
      value: shop
