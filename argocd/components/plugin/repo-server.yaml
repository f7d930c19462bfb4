# A JSON patch, because a merge would put the sidecar first and make it the pod's default container.
- op: add
  path: /spec/template/spec/containers/-
  value:
    name: ackord
    image: ackord
    # Argo CD's init container puts this binary in var-files. The image holds plugin.yaml.
    command: [/var/run/argocd/argocd-cmp-server]
    env:
      - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/socket}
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
      - {name: ackord-tools, mountPath: /opt/tools, readOnly: true}
      # For private Git bases. The command that Argo CD gives Git names the known hosts by this path.
      - {name: ackord-askpass, mountPath: /var/run/askpass}
      - {name: ssh-known-hosts, mountPath: /app/config/ssh, readOnly: true}
      - {name: tls-certs, mountPath: /app/config/tls, readOnly: true}
# Another version of Helm can render fewer objects from the same chart, and Argo CD would prune the rest.
- op: add
  path: /spec/template/spec/initContainers/-
  value:
    name: ackord-tools
    # The repo-server's own image, which kustomization.yaml fills in.
    image: quay.io/argoproj/argocd
    command: [cp, /usr/local/bin/helm, /usr/local/bin/kustomize, /opt/tools]
    resources:
      requests: {cpu: 50m, memory: 128Mi}
    securityContext:
      runAsNonRoot: true
      readOnlyRootFilesystem: true
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      seccompProfile: {type: RuntimeDefault}
    volumeMounts:
      - {name: ackord-tools, mountPath: /opt/tools}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: ackord-tmp, emptyDir: {}}
- op: add
  path: /spec/template/spec/volumes/-
  value: {name: ackord-tools, emptyDir: {}}
