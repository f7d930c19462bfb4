# The controller may touch no Secret. This lets FieldExports write to one.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: ackord-export, namespace: network}
rules:
  - apiGroups: ['']
    resources: [secrets]
    resourceNames: [network-ids]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ackord-export, namespace: network}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: ackord-export}
subjects:
  - {kind: ServiceAccount, name: ackord, namespace: ack-system}
