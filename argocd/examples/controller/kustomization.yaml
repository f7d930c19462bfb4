# The CRDs are a kustomization of their own, argocd/crds, so that `kubectl delete -k` on this one leaves them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: ack-system
resources:
  - ../../controller/cluster
images:
  - {name: ackord, newName: registry.example.com/ackord, newTag: 0.1.0}
configMapGenerator:
  - name: ackord-settings
    literals: [cluster-id=prod, region=eu-west-1]
patches:
  # For IAM roles for service accounts. EKS Pod Identity needs no annotation.
  - patch: |
      apiVersion: v1
      kind: ServiceAccount
      metadata:
        name: ackord
        annotations:
          eks.amazonaws.com/role-arn: arn:aws:iam::111122223333:role/ackord
