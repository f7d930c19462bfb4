apiVersion: wafv2.services.k8s.aws/v1alpha1
kind: IPSet
metadata:
  name: office
spec:
  name: office
  scope: REGIONAL
  ipAddressVersion: IPV4
  addresses:
    - 198.51.100.0/24
    - 203.0.113.7/32
