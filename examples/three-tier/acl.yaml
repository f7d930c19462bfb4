apiVersion: ec2.services.k8s.aws/v1alpha1
kind: NetworkACL
metadata:
  name: db
spec:
  vpcRef: { from: { name: shop } }
  associations:
    - subnetRef: { from: { name: db } }
  entries:
    - ruleNumber: 100
      ruleAction: allow
      protocol: tcp
      portRange: { from: 5432, to: 5432 }
      cidrBlock: 10.20.10.0/24
    # An ACL keeps no state, so replies need an entry too.
    - ruleNumber: 100
      egress: true
      ruleAction: allow
      protocol: tcp
      portRange: { from: 1024, to: 65535 }
      cidrBlock: 10.20.10.0/24
