apiVersion: ec2.services.k8s.aws/v1alpha1
kind: InternetGateway
metadata:
  name: prod
spec:
  vpcRef: { from: { name: prod } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: RouteTable
metadata:
  name: public
spec:
  vpcRef: { from: { name: prod } }
  routes:
    - destinationCIDRBlock: 0.0.0.0/0
      gatewayRef: { from: { name: prod } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: public-a
spec:
  vpcRef: { from: { name: prod } }
  availabilityZone: us-east-1a
  cidrBlock: 10.40.0.0/24
  routeTableRefs:
    - { from: { name: public } }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: public-b
spec:
  vpcRef: { from: { name: prod } }
  availabilityZone: us-east-1b
  cidrBlock: 10.40.1.0/24
  routeTableRefs:
    - { from: { name: public } }
