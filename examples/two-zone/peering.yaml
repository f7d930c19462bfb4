apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: tools
spec:
  cidrBlocks: [10.50.0.0/16]
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPCPeeringConnection
metadata:
  name: tools
spec:
  vpcRef: { from: { name: prod } }
  peerVPCRef: { from: { name: tools } }
  acceptRequest: true
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  name: tools
spec:
  vpcRef: { from: { name: tools } }
  routes:
    - destinationCIDRBlock: 10.40.0.0/16
      vpcPeeringConnectionRef: { from: { name: tools } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: tools
spec:
  vpcRef: { from: { name: tools } }
  availabilityZone: us-east-1a
  cidrBlock: 10.50.0.0/24
  routeTableRefs:
    - { from: { name: tools } }
