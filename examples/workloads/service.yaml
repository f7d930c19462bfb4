# An NLB with a security group, found by its Name tag.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: nlb
spec:
  name: shop-nlb
  description: The NLB of the order feed
  vpcRef: { from: { name: shop } }
  tags:
    - { key: Name, value: shop-nlb }
  ingressRules:
    - { ipProtocol: tcp, fromPort: 9000, toPort: 9000, ipRanges: [{ cidrIP: 10.40.0.0/16, description: Warehouse }] }
  egressRules:
    - ipProtocol: tcp
      fromPort: 9000
      toPort: 9000
      userIDGroupPairs: [{ groupRef: { from: { name: storefront } } }]
---
apiVersion: v1
kind: Service
metadata:
  name: order-feed
  annotations:
    service.beta.kubernetes.io/aws-load-balancer-security-groups: shop-nlb
    service.beta.kubernetes.io/aws-load-balancer-manage-backend-security-group-rules: 'false'
    service.beta.kubernetes.io/aws-load-balancer-scheme: internal
    service.beta.kubernetes.io/aws-load-balancer-nlb-target-type: ip
spec:
  type: LoadBalancer
  loadBalancerClass: service.k8s.aws/nlb
  allocateLoadBalancerNodePorts: false
  selector: { app: storefront }
  ports: [{ port: 9000 }]
