# Git in the sidecar asks the repo-server for a password over this socket, which is otherwise in the repo-server's /tmp.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: argocd-repo-server
          env:
            - {name: ARGOCD_ASK_PASS_SOCK, value: /var/run/askpass/socket}
          volumeMounts:
            - {name: ackord-askpass, mountPath: /var/run/askpass}
      volumes:
        - {name: ackord-askpass, emptyDir: {}}
