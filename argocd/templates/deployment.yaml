apiVersion: v1
kind: ServiceAccount
metadata:
  name: ackord
  namespace: {{ .Release.Namespace | quote }}
  {{- with .Values.serviceAccount.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
{{- $weights := list }}
{{- range $name, $weight := .Values.shards }}
{{- $weights = append $weights (printf "%s=%d" $name (int $weight)) }}
{{- end }}
{{- range $shard := prepend (omit (.Values.shards | default dict) "default" | keys | sortAlpha) "default" }}
{{- /* The default shard is the Deployment of a release without shards. Its selector cannot change, so the others' pods must not match it. */}}
{{- $isDefault := eq $shard "default" }}
{{- $named := printf "{app.kubernetes.io/name: ackord-shard, ackord/shard: %q}" $shard }}
{{- $labels := ternary "{app.kubernetes.io/name: ackord}" $named $isDefault }}
{{- with $ }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ ternary "ackord" (printf "ackord-shard-%s" $shard) $isDefault }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{ $labels }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{ $labels }}
  template:
    metadata:
      labels: {{ $labels }}
      {{- with .Values.podAnnotations }}
      annotations: {{ toJson . }}
      {{- end }}
    spec:
      serviceAccountName: ackord
      {{- range $key, $value := pick .Values "imagePullSecrets" "priorityClassName" "nodeSelector" "tolerations" }}
      {{- if $value }}
      {{ $key }}: {{ toJson $value }}
      {{- end }}
      {{- end }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{ $labels }}
      containers:
        - name: controller
          {{- $repository := required "Set image.repository to where you pushed the image." .Values.image.repository }}
          image: {{ printf "%s:%s" $repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
          args:
            - controller
            - --cluster-id={{ required "Set clusterID to a lasting name for this cluster, such as prod." .Values.clusterID }}
            - --enable-leader-election
            {{- with $weights }}
            - --shards={{ join "," . }}
            - --shard={{ $shard }}
            {{- end }}
            {{- with .Values.watchNamespaces }}
            - {{ printf "--watch-namespace=%s" (join "," .) | quote }}
            {{- end }}
            {{- with .Values.holderID }}
            - {{ printf "--holder-id=%s" . | quote }}
            {{- end }}
            {{- if not (kindIs "invalid" .Values.maxKeepDrift) }}
            {{- with toString .Values.maxKeepDrift }}
            - {{ printf "--max-keep-drift=%s" . | quote }}
            {{- end }}
            {{- end }}
            {{- if not .Values.fieldExports }}
            - --enable-field-export-reconciler=false
            {{- end }}
            {{- if .Values.ingressHealth }}
            - --enable-ingress-health
            {{- end }}
            {{- if .Values.securityGroupPolicies }}
            - --enable-security-group-policies
            {{- end }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - name: AWS_REGION
              value: {{ required "Set region, such as eu-west-1." .Values.region | quote }}
            - name: K8S_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            {{- range .Values.extraEnv }}
            - {{ toJson . }}
            {{- end }}
          resources: {{ toJson .Values.resources }}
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
{{- end }}
{{- end }}
