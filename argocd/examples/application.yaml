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
    retry:
      # Argo CD's default gives up after five tries, long before a quota is raised, and never tries that commit again.
      limit: -1
      # Each retry takes the newest commit, so a pushed fix ends the wait. Without this, set a limit above.
      refresh: true
      backoff: {duration: 15s, factor: 2, maxDuration: 2m}
