{{- /* A role and its binding: in a namespace if one is given, and otherwise cluster-wide. */}}
{{- define "ackord.grant" }}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $metadata := ternary (pick . "name") (pick . "name" "namespace") (empty .namespace) }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{ toJson $metadata }}
rules: {{- toYaml .rules | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{ toJson $metadata }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name }}}
subjects:
  - {kind: ServiceAccount, name: ackord, namespace: {{ quote .home }}}
{{- end }}

{{- $sets := .Files.Get "rules.yaml" | fromYaml }}
{{- $home := .Release.Namespace }}
{{- /* Named for the controller's namespace, so that two installs never share a role. */}}
{{- $name := printf "ackord-%s" $home }}

{{- $watched := $sets.objects }}
{{- $wide := $sets.roleSelectors }}
{{- if .Values.fieldExports }}
{{- $watched = concat $watched $sets.exports }}
{{- end }}
{{- if .Values.ingressHealth }}
{{- $watched = concat $watched $sets.ingresses }}
{{- $wide = concat $wide $sets.ingressClasses }}
{{- end }}
{{- if .Values.securityGroupPolicies }}
{{- $watched = concat $watched $sets.policies }}
{{- end }}

{{- $own := $sets.ownNamespace }}
{{- $leases := list }}
{{- range omit (.Values.shards | default dict) "default" | keys | sortAlpha }}
{{- $leases = append $leases (printf "ackord-shard-%s" .) }}
{{- end }}
{{- with $leases }}
{{- $own = append $own (dict "apiGroups" (list "coordination.k8s.io") "resources" (list "leases") "resourceNames" . "verbs" (list "get" "update")) }}
{{- end }}

{{- include "ackord.grant" (dict "name" "ackord-self" "namespace" $home "rules" $own "home" $home) }}

{{- range .Values.watchNamespaces }}
{{- include "ackord.grant" (dict "name" $name "namespace" . "rules" $watched "home" $home) }}
{{- end }}

{{- if not .Values.watchNamespaces }}
{{- include "ackord.grant" (dict "name" $name "rules" (concat $watched $sets.cluster $wide) "home" $home) }}
{{- else if not .Values.holderID }}
{{- $named := dict "resourceNames" (append .Values.watchNamespaces "kube-system") "verbs" (list "get" "list" "watch") }}
{{- $rule := merge $named (dict "apiGroups" (list "") "resources" (list "namespaces")) }}
{{- include "ackord.grant" (dict "name" $name "rules" (append $wide $rule) "home" $home) }}
{{- end }}
