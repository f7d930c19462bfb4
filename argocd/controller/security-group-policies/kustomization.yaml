# Makes the controller fill in the ids of the SecurityGroupPolicies that ask for it.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: {kind: Deployment, name: ackord}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --enable-security-group-policies}
