{{- /* One for each component, so that a cloud role can be bound to it alone. Components that are given one name share one. */}}
{{- $components := append (splitList " " (include "parsefleet.services" .)) "run" }}
{{- if (.Values.web).enabled }}{{ $components = append $components "web" }}{{ end }}
{{- if (.Values.retention).enabled }}{{ $components = append $components "retention" }}{{ end }}
{{- if and .Values.minio.enabled .Values.minio.serviceAccount }}{{ $components = append $components "minio" }}{{ end }}
{{- $made := list }}
{{- range $component := $components }}
{{- $account := (include "parsefleet.component" (list $ $component) | fromYaml).serviceAccount }}
{{- if and $account.create (not (has $account.name $made)) }}
{{- $made = append $made $account.name }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "parsefleet.metadata" (list $ $component (pick $account "name" "annotations")) | nindent 2 }}
automountServiceAccountToken: false
{{- end }}
{{- end }}
