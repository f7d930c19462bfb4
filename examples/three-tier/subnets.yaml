apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: web
spec:
  vpcRef:
    from:
      name: shop
  availabilityZone: us-east-1a
  cidrBlock: 10.20.0.0/24
  mapPublicIPOnLaunch: true
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: app
spec:
  vpcRef:
    from:
      name: shop
  availabilityZone: us-east-1a
  cidrBlock: 10.20.10.0/24
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: Subnet
metadata:
  name: db
spec:
  vpcRef:
    from:
      name: shop
  availabilityZone: us-east-1a
  cidrBlock: 10.20.20.0/24
