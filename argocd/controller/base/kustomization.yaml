# Shared by ../cluster and ../namespaced. Use one of those.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [deployment.yaml, rbac.yaml]
