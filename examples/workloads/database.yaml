# A database of ACK's RDS controller, which reads the ids from the status of our objects.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: db
spec:
  name: shop-db
  description: The orders database
  vpcRef: { from: { name: shop } }
  ingressRules:
    - ipProtocol: tcp
      fromPort: 5432
      toPort: 5432
      userIDGroupPairs: [{ groupRef: { from: { name: storefront } } }]
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBSubnetGroup
metadata:
  name: orders
spec:
  name: shop-orders
  description: The orders database
  subnetRefs: [{ from: { name: private-a } }, { from: { name: private-b } }]
---
apiVersion: rds.services.k8s.aws/v1alpha1
kind: DBInstance
metadata:
  name: orders
spec:
  dbInstanceIdentifier: shop-orders
  dbInstanceClass: db.t4g.micro
  engine: postgres
  allocatedStorage: 20
  masterUsername: shop
  manageMasterUserPassword: true
  dbSubnetGroupRef: { from: { name: orders } }
  vpcSecurityGroupRefs: [{ from: { name: db } }]
