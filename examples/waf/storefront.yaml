apiVersion: wafv2.services.k8s.aws/v1alpha1
kind: WebACL
metadata:
  name: storefront
spec:
  name: storefront
  scope: REGIONAL
  defaultAction:
    allow: {}
  visibilityConfig: { metricName: storefront, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }
  rules:
    - name: admin-from-office-only
      priority: 10
      action:
        block: {}
      statement:
        andStatement:
          statements:
            - byteMatchStatement:
                searchText: /admin
                positionalConstraint: STARTS_WITH
                fieldToMatch:
                  uriPath: {}
                textTransformations:
                  - { priority: 0, type: URL_DECODE }
                  - { priority: 1, type: NORMALIZE_PATH }
                  - { priority: 2, type: LOWERCASE }
            - notStatement:
                statement:
                  ipSetReferenceStatement:
                    ipSetRef:
                      from: { name: office }
      visibilityConfig: { metricName: admin, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }

    - name: rate-limit-abroad
      priority: 20
      action:
        block: {}
      statement:
        rateBasedStatement:
          limit: 2000
          aggregateKeyType: IP
          # ACK's form, a string, works too.
          scopeDownStatement: |
            NotStatement:
              Statement:
                GeoMatchStatement:
                  CountryCodes: [NO, SE, DK]
      visibilityConfig: { metricName: rate-limit, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }

    - name: common-attacks
      priority: 30
      overrideAction:
        none: {}
      statement:
        managedRuleGroupStatement:
          vendorName: AWS
          name: AWSManagedRulesCommonRuleSet
          ruleActionOverrides:
            - { name: NoUserAgent_HEADER, actionToUse: { count: {} } }
      visibilityConfig: { metricName: common, cloudWatchMetricsEnabled: true, sampledRequestsEnabled: true }
