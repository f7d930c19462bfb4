# A controller for all namespaces. argocd/examples/controller shows an overlay.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, rbac.yaml]
