# What this network is for. `ackord test`, the preview and the render check it. No cluster sees it.
apiVersion: ackord/v1alpha1
kind: NetworkTest
metadata:
  name: prod
spec:
  hosts:
    worker: { subnets: [private-a, private-b] }
  expect:
    - { name: the private subnets are private, from: internet, to: worker, reachable: false }
    - { name: both zones can download, from: worker, to: internet, ports: [tcp/443], reachable: true }
    - { name: S3 needs no NAT gateway, from: worker, to: VPCEndpoint/s3, ports: [tcp/443], reachable: true }
    - { name: STS is at hand, from: worker, to: VPCEndpoint/sts, ports: [tcp/443], reachable: true }
    - { name: the tools reach HTTPS, from: Subnet/tools, to: worker, ports: [tcp/443], reachable: true }
    - { name: the tools cannot log in, from: Subnet/tools, to: worker, ports: [tcp/22], reachable: false }
    - { name: the peering lends no way out, from: Subnet/tools, to: internet, reachable: false }
