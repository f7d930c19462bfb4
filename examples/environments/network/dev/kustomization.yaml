resources: [../base]
patches:
  - target: {kind: VPC}
    patch: |
      - {op: replace, path: /spec/cidrBlocks, value: [10.10.0.0/16]}
