# Health for ALB Ingresses that opt in. It needs the controller flag --enable-ingress-health.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: argocd-cm.yaml
    target: {kind: ConfigMap, name: argocd-cm}
