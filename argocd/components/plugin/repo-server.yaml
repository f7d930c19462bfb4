# A JSON patch, because a merge would put the sidecar first and make it the pod's default container.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: ackord
    image: ackord
    # Argo CD's init container puts this binary in var-files. The image holds plugin.yaml.
    command: [/var/run/argocd/argocd-cmp-server]
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    securityContext:
      runAsNonRoot: true
      runAsUser: 999
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    volumeMounts:
      - {name: var-files, mountPath: /var/run/argocd}
      - {name: plugins, mountPath: /home/argocd/cmp-server/plugins}
      # Not the repo-server's own, which holds every repository's checkout.
      - {name: ackord-tmp, mountPath: /tmp}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: ackord-tmp, emptyDir: {}}
