apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "parsefleet.metadata" (list . "config") | nindent 2 }}
data:
  arms.yaml: |
    {{- pick .Values "arms" "vendors" | toYaml | nindent 4 }}
  prices.yaml: |
    {{- toYaml .Values.prices | nindent 4 }}
---
{{- $release := dict "jobPrefix" (printf "%s-run-" (include "parsefleet.name" .)) "port" (include "parsefleet.grpcPort" . | int) }}
{{- $_ := set $release "token" (dict "secret" (include "parsefleet.tokenSecret" .) "key" .Values.token.key) }}
{{- $roles := list }}
{{- range (include "parsefleet.roles" . | fromYaml).all }}{{ $roles = append $roles (omit . "subjects") }}{{ end }}
{{- $release = merge $release (dict "roles" $roles "audience" (include "parsefleet.audience" .)) }}
{{- if .Values.tls.enabled }}
{{- $_ := set $release "tls" (dict "secret" (include "parsefleet.tlsSecret" .) "name" (include "parsefleet.tlsName" .)) }}
{{- end }}
{{- with include "parsefleet.webUrl" . }}
{{- $_ := set $release "webUrl" . }}
{{- end }}
{{- /* All that the command line knows of the release. Older command lines read it too. */}}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "parsefleet.metadata" (list . "release") | nindent 2 }}
data:
  release.json: {{ toJson $release | quote }}
  job.yaml: |
    apiVersion: batch/v1
    kind: Job
    metadata:
      {{- include "parsefleet.metadata" (list . "run") | nindent 6 }}
    spec:
      {{- include "parsefleet.job" (list . "run" (list "run")) | trim | nindent 6 }}
