apiVersion: ec2.services.k8s.aws/v1alpha1
kind: ElasticIPAddress
metadata:
  name: nat-b
spec:
  tags:
    - key: Name
      value: nat-b
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: NATGateway
metadata:
  name: nat-b
spec:
  subnetRef: { from: { name: public-b } }
  allocationRef: { from: { name: nat-b } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  name: private-b
spec:
  vpcRef: { from: { name: prod } }
  routes:
    - destinationCIDRBlock: 0.0.0.0/0
      natGatewayRef: { from: { name: nat-b } }
    - destinationCIDRBlock: 10.50.0.0/16
      vpcPeeringConnectionRef: { from: { name: tools } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: private-b
spec:
  vpcRef: { from: { name: prod } }
  availabilityZone: us-east-1b
  cidrBlock: 10.40.11.0/24
  routeTableRefs:
    - { from: { name: private-b } }
