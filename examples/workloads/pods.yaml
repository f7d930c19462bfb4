# Pods with two security groups of their own. The controller fills in the policy's ids.
apiVersion: vpcresources.k8s.aws/v1beta1
kind: SecurityGroupPolicy
metadata:
  name: storefront
  annotations:
    ackord/security-groups: storefront, dns-clients
spec:
  podSelector:
    matchLabels: { app: storefront }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: storefront
spec:
  name: shop-storefront
  description: The pods of the storefront
  vpcRef: { from: { name: shop } }
  ingressRules:
    - { ipProtocol: tcp, fromPort: 8080, toPort: 8080, userIDGroupPairs: [{ groupRef: { from: { name: alb } } }] }
    - { ipProtocol: tcp, fromPort: 9000, toPort: 9000, userIDGroupPairs: [{ groupRef: { from: { name: nlb } } }] }
  egressRules:
    - { ipProtocol: tcp, fromPort: 5432, toPort: 5432, userIDGroupPairs: [{ groupRef: { from: { name: db } } }] }
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: dns-clients
spec:
  name: shop-dns-clients
  description: Pods that ask CoreDNS, whose own group must let them in
  vpcRef: { from: { name: shop } }
  egressRules:
    - { ipProtocol: tcp, fromPort: 53, toPort: 53, ipRanges: [{ cidrIP: 10.30.0.0/16 }] }
    - { ipProtocol: udp, fromPort: 53, toPort: 53, ipRanges: [{ cidrIP: 10.30.0.0/16 }] }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: storefront
spec:
  selector:
    matchLabels: { app: storefront }
  template:
    metadata:
      labels: { app: storefront }
    spec:
      containers:
        - name: storefront
          image: registry.example.com/shop/storefront:1.0
          ports: [{ containerPort: 8080 }, { containerPort: 9000 }]
