# Adds the sidecar, the health checks and the resource actions to Argo CD's manifests. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
    target: {kind: Deployment, name: argocd-repo-server}
  - path: argocd-cm.yaml
    target: {kind: ConfigMap, name: argocd-cm}
