# One Application for each file in releases/. Dev follows main. Stage and prod run a tag, and a pull request that edits
# their file promotes them. To see what a change does, from the top of the repository:
#   ackord preview --app argocd --base origin/main
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: network
  namespace: argocd
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - git:
        repoURL: https://git.example.com/infrastructure.git
        revision: main
        files:
          - path: releases/*.yaml
  syncPolicy:
    # Deleting a release file then removes its Application, and leaves that network in place.
    preserveResourcesOnDeletion: true
  template:
    metadata:
      name: network-{{ .environment }}
    spec:
      project: network
      source:
        repoURL: https://git.example.com/infrastructure.git
        targetRevision: '{{ .revision }}'
        path: network/{{ .environment }}
        plugin:
          name: ackord
      destination:
        server: https://kubernetes.default.svc
        namespace: network-{{ .environment }}
      syncPolicy:
        automated: {prune: true, selfHeal: true}
        syncOptions: [CreateNamespace=true]
        retry:
          limit: -1
          refresh: true
          backoff: {duration: 15s, factor: 2, maxDuration: 2m}
