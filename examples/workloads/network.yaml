# The VPC that the cluster runs in. The load balancer controller looks for groups there only.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: VPC
metadata:
  name: shop
spec:
  cidrBlocks: [10.30.0.0/16]
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: private-a
spec:
  vpcRef: { from: { name: shop } }
  availabilityZone: us-east-1a
  cidrBlock: 10.30.0.0/20
  tags:
    - { key: kubernetes.io/role/internal-elb, value: '1' }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: private-b
spec:
  vpcRef: { from: { name: shop } }
  availabilityZone: us-east-1b
  cidrBlock: 10.30.16.0/20
  tags:
    - { key: kubernetes.io/role/internal-elb, value: '1' }
