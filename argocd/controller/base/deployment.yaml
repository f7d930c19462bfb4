apiVersion: v1
kind: ServiceAccount
metadata:
  name: ackord
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: ackord
  labels: {app.kubernetes.io/name: ackord}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: ackord}
  template:
    metadata:
      labels: {app.kubernetes.io/name: ackord}
    spec:
      serviceAccountName: ackord
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: ackord}
      containers:
        - name: controller
          image: ackord
          args: [controller, --cluster-id=$(CLUSTER_ID), --enable-leader-election]
          env:
            # The overlay supplies ackord-settings. Without these keys the pod does not start.
            - name: CLUSTER_ID
              valueFrom:
                configMapKeyRef: {name: ackord-settings, key: cluster-id}
            - name: AWS_REGION
              valueFrom:
                configMapKeyRef: {name: ackord-settings, key: region}
            - name: K8S_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {memory: 384Mi}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
            timeoutSeconds: 5
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
