apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: bastion
spec:
  name: bastion
  description: Jump hosts
  vpcRef: {from: {name: main}}
  ingressRules:
    - ipProtocol: tcp
      fromPort: 22
      toPort: 22
      prefixListIDs:
        - prefixListRef: {from: {name: admins}}
  egressRules:
    - ipProtocol: tcp
      fromPort: 5432
      toPort: 5432
      ipRanges:
        - cidrIP: 10.0.0.0/8
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: database
spec:
  name: database
  description: PostgreSQL
  vpcRef: {from: {name: main}}
  ingressRules:
    - ipProtocol: tcp
      fromPort: 5432
      toPort: 5432
      userIDGroupPairs:
        - groupRef: {from: {name: bastion}}
