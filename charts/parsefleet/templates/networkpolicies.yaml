{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $services := splitList " " (include "parsefleet.services" .) }}
{{- $release := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "") | fromYaml)) }}
{{- $jobs := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "run") | fromYaml)) }}
{{- $web := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "web") | fromYaml)) }}
{{- $scorer := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "scorer") | fromYaml)) }}
{{- $retention := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "retention") | fromYaml)) }}
{{- $hasRetention := not (empty (.Values.retention).enabled) }}
{{- $hasWeb := not (empty (include "parsefleet.webUrl" .)) }}
{{- $notWeb := list (dict "key" "app.kubernetes.io/component" "operator" "NotIn" "values" (list "web")) }}
{{- range $component := concat $services (list "run") (ternary (list "minio") list .Values.minio.enabled) (ternary (list "web") list $hasWeb) (ternary (list "retention") list $hasRetention) }}
{{- $isWeb := eq $component "web" }}
{{- $isStore := eq $component "minio" }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "parsefleet.metadata" (list $ $component) | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "parsefleet.selector" (list $ $component) | nindent 6 }}
  policyTypes: [Ingress{{ if or $isStore $policy.egress }}, Egress{{ end }}]
  {{- if $isStore }}
  ingress:
    - ports: [{port: s3}]
      from:
        - podSelector: {{ merge (dict "matchExpressions" $notWeb) $release.podSelector | toJson }}
  {{- else if not (has $component (list "run" "retention")) }}
  ingress:
    {{- if $isWeb }}
    - ports: [{port: http}]
      {{- with $policy.webFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- else }}
    - ports: [{port: grpc}]
      {{- $callers := list $jobs }}
      {{- if eq $component "gateway" }}{{ $callers = append $callers $scorer }}{{ end }}
      {{- if and (eq $component "scorer") $hasWeb }}{{ $callers = append $callers $web }}{{ end }}
      {{- if and (eq $component "scorer") $hasRetention }}{{ $callers = append $callers $retention }}{{ end }}
      from: {{ concat $callers $policy.grpcFrom | toJson }}
    {{- end }}
    {{- with $policy.metricsFrom }}
    - ports: [{port: metrics}]
      from: {{ toJson . }}
    {{- end }}
  {{- end }}
  {{- if and $policy.egress (not $isStore) }}
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
    - to: {{ toJson (list (ternary $scorer $release $isWeb)) }}
    {{- if eq $component "scorer" }}
    {{- include "parsefleet.apiServerEgress" $ | nindent 4 }}
    {{- end }}
    {{- toYaml $policy.egress | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}

{{- /* The rules that let a pod call Kubernetes. No selector names its API server, and a render cannot know the address. */}}
{{- define "parsefleet.apiServerEgress" -}}
{{ .Values.networkPolicy.apiServerEgress | default (list (dict "ports" (list (dict "port" 443) (dict "port" 6443)))) | toYaml }}
{{- end }}
