{{- if .Values.networkPolicy.enabled }}
{{- $policy := .Values.networkPolicy }}
{{- $services := splitList " " (include "parsefleet.services" .) }}
{{- $release := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "") | fromYaml)) }}
{{- $jobs := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "run") | fromYaml)) }}
{{- $web := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "web") | fromYaml)) }}
{{- $scorer := dict "podSelector" (dict "matchLabels" (include "parsefleet.selector" (list . "scorer") | fromYaml)) }}
{{- $hasWeb := not (empty (include "parsefleet.webUrl" .)) }}
{{- $notWeb := list (dict "key" "app.kubernetes.io/component" "operator" "NotIn" "values" (list "web")) }}
{{- range $component := concat $services (list "run") (ternary (list "minio") list .Values.minio.enabled) (ternary (list "web") list $hasWeb) }}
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
  {{- else if ne $component "run" }}
  ingress:
    {{- if $isWeb }}
    - ports: [{port: http}]
      {{- with $policy.webFrom }}
      from: {{ toJson . }}
      {{- end }}
    {{- else }}
    - ports: [{port: grpc}]
      from: {{ concat (list $jobs) (ternary (list $web) list (and $hasWeb (eq $component "scorer"))) $policy.grpcFrom | toJson }}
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
    {{- toYaml $policy.egress | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
