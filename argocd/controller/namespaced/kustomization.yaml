# A controller for its own namespace alone, with no cluster-wide object. ackord-settings also needs the key holder-id.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [../base, rbac.yaml]
patches:
  - target: {kind: Deployment, name: ackord}
    patch: |
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --watch-namespace=$(K8S_NAMESPACE)}
      - {op: add, path: /spec/template/spec/containers/0/args/-, value: --holder-id=$(HOLDER_ID)}
      - op: add
        path: /spec/template/spec/containers/0/env/-
        value:
          name: HOLDER_ID
          valueFrom:
            configMapKeyRef: {name: ackord-settings, key: holder-id}
