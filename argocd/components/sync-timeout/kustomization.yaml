# Ends any sync that has run for 30 minutes, in every Application of this Argo CD. See docs/stuck-sync.md.
# The application controller reads the setting when it starts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: ConfigMap, name: argocd-cmd-params-cm}
    patch: |
      apiVersion: v1
      kind: ConfigMap
      metadata:
        name: argocd-cmd-params-cm
      data:
        controller.sync.timeout.seconds: '1800'
