apiVersion: ec2.services.k8s.aws/v1alpha1
kind: NetworkACL
metadata:
  name: private
spec:
  vpcRef: { from: { name: prod } }
  associations:
    - subnetRef: { from: { name: private-a } }
    - subnetRef: { from: { name: private-b } }
  entries:
    - ruleNumber: 100
      ruleAction: allow
      protocol: '-1'
      cidrBlock: 10.40.0.0/16
    - ruleNumber: 110
      ruleAction: allow
      protocol: tcp
      portRange: { from: 443, to: 443 }
      cidrBlock: 10.50.0.0/16
    # An ACL keeps no state, so replies need an entry too.
    - ruleNumber: 120
      ruleAction: allow
      protocol: tcp
      portRange: { from: 32768, to: 65535 }
      cidrBlock: 0.0.0.0/0
    - ruleNumber: 100
      egress: true
      ruleAction: allow
      protocol: '-1'
      cidrBlock: 0.0.0.0/0
