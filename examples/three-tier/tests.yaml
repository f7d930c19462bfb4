# What this network is for. `ackord test`, the preview and the render check it. No cluster sees it.
apiVersion: ackord/v1alpha1
kind: NetworkTest
metadata:
  name: shop
spec:
  hosts:
    web: { subnets: [web], securityGroups: [web] }
    app: { subnets: [app], securityGroups: [app] }
    db: { subnets: [db], securityGroups: [db] }
  expect:
    - { name: web reaches the app, from: web, to: app, ports: [tcp/8080], reachable: true }
    - { name: the app reaches its database, from: app, to: db, ports: [tcp/5432], reachable: true }
    - { name: web cannot go round the app, from: web, to: db, reachable: false }
    - { name: the database is private, from: internet, to: db, reachable: false }
    - { name: only HTTPS is public, from: internet, to: web, exceptPorts: [tcp/443], reachable: false }
