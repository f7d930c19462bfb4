resources: [../base]
patches:
  - target: {kind: VPC}
    patch: |
      - {op: replace, path: /spec/cidrBlocks, value: [10.20.0.0/16]}
