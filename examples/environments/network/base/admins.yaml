apiVersion: ec2.services.k8s.aws/v1alpha1
kind: ManagedPrefixList
metadata:
  name: admins
spec:
  name: admins
  addressFamily: IPv4
  maxEntries: 5
  entries:
    - {cidr: 192.0.2.0/24, description: Office}
