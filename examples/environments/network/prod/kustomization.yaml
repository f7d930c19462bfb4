resources: [../base]
patches:
  - target: {kind: VPC}
    patch: |
      - {op: replace, path: /spec/cidrBlocks, value: [10.30.0.0/16]}
  # Only the operators' addresses reach production.
  - target: {kind: ManagedPrefixList, name: admins}
    patch: |
      - {op: replace, path: /spec/entries, value: [{cidr: 192.0.2.0/28, description: Operators}]}
