apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: prod
spec:
  cidrBlocks: [10.40.0.0/16]
  enableDNSHostnames: true
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: DHCPOptions
metadata:
  name: prod
spec:
  vpcRefs:
    - { from: { name: prod } }
  dhcpConfigurations:
    - key: domain-name
      values: [prod.internal]
    - key: domain-name-servers
      values: [AmazonProvidedDNS]
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: FlowLog
metadata:
  name: prod
spec:
  resourceType: VPC
  vpcRef: { from: { name: prod } }
  trafficType: REJECT
  logDestinationType: s3
  logDestination: arn:aws:s3:::example-flow-logs
