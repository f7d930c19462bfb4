apiVersion: ec2.services.k8s.aws/v1alpha1
kind: ManagedPrefixList
metadata:
  name: offices
spec:
  name: offices
  addressFamily: IPv4
  maxEntries: 40
  entries:
    - cidr: 198.51.100.0/24
      description: Head office
    - cidr: 203.0.113.0/26
      description: Warehouse
