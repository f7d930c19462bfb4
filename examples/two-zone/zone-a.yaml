# Each zone has its own NAT gateway, so that losing one zone does not cut off the other.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: ElasticIPAddress
metadata:
  name: nat-a
spec:
  tags:
    - key: Name
      value: nat-a
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: NATGateway
metadata:
  name: nat-a
spec:
  subnetRef: { from: { name: public-a } }
  allocationRef: { from: { name: nat-a } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  name: private-a
spec:
  vpcRef: { from: { name: prod } }
  routes:
    - destinationCIDRBlock: 0.0.0.0/0
      natGatewayRef: { from: { name: nat-a } }
    - destinationCIDRBlock: 10.50.0.0/16
      vpcPeeringConnectionRef: { from: { name: tools } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: private-a
spec:
  vpcRef: { from: { name: prod } }
  availabilityZone: us-east-1a
  cidrBlock: 10.40.10.0/24
  routeTableRefs:
    - { from: { name: private-a } }
