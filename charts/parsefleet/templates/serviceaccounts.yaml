{{- /* One for each component, so that a cloud role can be bound to it alone. Components that are given one name share one. */}}
{{- $components := append (splitList " " (include "parsefleet.services" .)) "run" }}
{{- if (.Values.web).enabled }}{{ $components = append $components "web" }}{{ end }}
{{- if (.Values.retention).enabled }}{{ $components = append $components "retention" }}{{ end }}
{{- if and .Values.minio.enabled .Values.minio.serviceAccount }}{{ $components = append $components "minio" }}{{ end }}
{{- $accounts := dict }}
{{- range $component := $components }}
{{- $account := (include "parsefleet.component" (list $ $component) | fromYaml).serviceAccount }}
{{- if $account.create }}
{{- $accounts = merge $accounts (dict $account.name (set $account "component" $component)) }}
{{- end }}
{{- end }}
{{- range $account := $accounts }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "parsefleet.metadata" (list $ $account.component (pick $account "name" "annotations")) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
