resources: [vpc.yaml, admins.yaml, security-groups.yaml]
