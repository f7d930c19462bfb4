apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCEndpoint
metadata:
  name: s3
spec:
  vpcRef: { from: { name: prod } }
  serviceName: com.amazonaws.us-east-1.s3
  vpcEndpointType: Gateway
  routeTableRefs:
    - { from: { name: private-a } }
    - { from: { name: private-b } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: endpoints
spec:
  vpcRef: { from: { name: prod } }
  name: endpoints
  description: HTTPS to the interface endpoints
  ingressRules:
    - ipProtocol: tcp
      fromPort: 443
      toPort: 443
      ipRanges:
        - cidrIP: 10.40.0.0/16
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCEndpoint
metadata:
  name: sts
spec:
  vpcRef: { from: { name: prod } }
  serviceName: com.amazonaws.us-east-1.sts
  vpcEndpointType: Interface
  privateDNSEnabled: true
  subnetRefs:
    - { from: { name: private-a } }
    - { from: { name: private-b } }
  securityGroupRefs:
    - { from: { name: endpoints } }
