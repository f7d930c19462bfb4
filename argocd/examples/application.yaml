apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: network
  namespace: argocd
  # With no resources finalizer, deleting the Application leaves its objects, and so the network, in place.
spec:
  project: network
  source:
    repoURL: https://git.example.com/infrastructure.git
    targetRevision: main
    path: network
    plugin:
      name: ackord
      parameters:
        - {name: recurse, string: 'true'}
  destination:
    server: https://kubernetes.default.svc
    namespace: network
  syncPolicy:
    automated: {prune: true, selfHeal: true}
    # Do not add ApplyOutOfSyncOnly: a retry would skip the Degraded object, which is in sync, and roll out past it.
    syncOptions: [CreateNamespace=true]
    # Retries outlast one sweep of the controller, and then end: Argo CD takes up no fix while they go on.
    # With refresh, a fix could be given only the last try, and Argo CD never tries a commit again after that.
    retry:
      limit: 4
      backoff: {duration: 15s, factor: 1}
