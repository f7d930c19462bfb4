# Makes the controller record outcomes on ALB Ingresses that opt in.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources: [rbac.yaml]
patches:
  - target: {kind: Deployment, name: ackord}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --enable-ingress-health}
