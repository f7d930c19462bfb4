# Adds the sidecar, the health checks and the resource actions to Argo CD's manifests. See docs/install.md.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: repo-server.yaml
    target: {kind: Deployment, name: argocd-repo-server}
  - path: git-credentials.yaml
    target: {kind: Deployment, name: argocd-repo-server}
  - path: argocd-cm.yaml
    target: {kind: ConfigMap, name: argocd-cm}
replacements:
  - source:
      kind: Deployment
      name: argocd-repo-server
      fieldPath: spec.template.spec.containers.[name=argocd-repo-server].image
    targets:
      - select: {kind: Deployment, name: argocd-repo-server}
        fieldPaths: ['spec.template.spec.initContainers.[name=ackord-tools].image']
