# Each tier names its neighbours, so web and app refer to each other, and so do app and db.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: web
spec:
  name: shop-web
  description: Load balancers
  vpcRef:
    from:
      name: shop
  ingressRules:
    - ipProtocol: tcp
      fromPort: 443
      toPort: 443
      ipRanges:
        - cidrIP: 0.0.0.0/0
          description: Customers
  egressRules:
    - ipProtocol: tcp
      fromPort: 8080
      toPort: 8080
      userIDGroupPairs:
        - groupRef:
            from:
              name: app
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: app
spec:
  name: shop-app
  description: Application servers
  vpcRef:
    from:
      name: shop
  ingressRules:
    - ipProtocol: tcp
      fromPort: 8080
      toPort: 8080
      userIDGroupPairs:
        - groupRef:
            from:
              name: web
  egressRules:
    - ipProtocol: tcp
      fromPort: 5432
      toPort: 5432
      userIDGroupPairs:
        - groupRef:
            from:
              name: db
---
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: db
spec:
  name: shop-db
  description: Databases
  vpcRef:
    from:
      name: shop
  ingressRules:
    - ipProtocol: tcp
      fromPort: 5432
      toPort: 5432
      userIDGroupPairs:
        - groupRef:
            from:
              name: app
