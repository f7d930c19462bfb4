# An ALB with a security group, found by its Name tag, and a web ACL, found by its name in AWS.
apiVersion: ec2.services.k8s.aws/v1alpha1
kind: SecurityGroup
metadata:
  name: alb
spec:
  name: shop-alb
  description: The ALB of the storefront
  vpcRef: { from: { name: shop } }
  tags:
    - { key: Name, value: shop-alb }
  ingressRules:
    - { ipProtocol: tcp, fromPort: 443, toPort: 443, ipRanges: [{ cidrIP: 10.0.0.0/8 }] }
  egressRules:
    - ipProtocol: tcp
      fromPort: 8080
      toPort: 8080
      userIDGroupPairs: [{ groupRef: { from: { name: storefront } } }]
---
apiVersion: wafv2.services.k8s.aws/v1alpha1
kind: WebACL
metadata:
  name: storefront
spec:
  name: shop-storefront
  scope: REGIONAL
  defaultAction: { allow: {} }
  visibilityConfig: { metricName: storefront, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }
  rules:
    - name: common-attacks
      priority: 10
      overrideAction: { none: {} }
      statement:
        managedRuleGroupStatement: { vendorName: AWS, name: AWSManagedRulesCommonRuleSet }
      visibilityConfig: { metricName: common, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: storefront
  annotations:
    alb.ingress.kubernetes.io/security-groups: shop-alb
    alb.ingress.kubernetes.io/wafv2-acl-name: shop-storefront
    alb.ingress.kubernetes.io/manage-backend-security-group-rules: 'false'
    alb.ingress.kubernetes.io/scheme: internal
    alb.ingress.kubernetes.io/target-type: ip
    alb.ingress.kubernetes.io/listen-ports: '[{"HTTPS": 443}]'
    # A new ALB listens before it has its web ACL. So the pods, in wave 0, wait until the Ingress is Healthy.
    argocd.argoproj.io/sync-wave: '-1'
    ackord/ingress-health: 'true'
spec:
  ingressClassName: alb
  rules:
    - host: shop.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend: { service: { name: storefront, port: { number: 8080 } } }
---
apiVersion: v1
kind: Service
metadata:
  name: storefront
  annotations:
    argocd.argoproj.io/sync-wave: '-1'
spec:
  selector: { app: storefront }
  ports: [{ port: 8080 }]
