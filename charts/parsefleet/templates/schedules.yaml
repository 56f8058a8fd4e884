{{- range .Values.schedules }}
{{- $arguments := list "run" "--run-id=$(JOB_NAME)" }}
{{- range $field, $value := mergeOverwrite (dict "baseline" .name "create_baseline" true) .spec }}
{{- $flag := replace "_" "-" $field }}
{{- if kindIs "bool" $value }}
{{- $arguments = append $arguments (printf "--%s%s" (ternary "" "no-" $value) $flag) }}
{{- else }}
{{- $text := ternary (join "," $value) (toString $value) (kindIs "slice" $value) }}
{{- $arguments = append $arguments (printf "--%s=%s" $flag (replace "$" "$$" $text)) }}
{{- end }}
{{- end }}
---
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "parsefleet.metadata" (list $ "schedule" (dict "name" (printf "%s-%s" (include "parsefleet.name" $) .name))) | nindent 2 }}
spec:
  schedule: {{ quote .schedule }}
  timeZone: {{ .timeZone | default "Etc/UTC" | quote }}
  suspend: {{ .suspend | default false }}
  concurrencyPolicy: Forbid
  {{- /* A firing that was missed is not made up for days later, when nobody expects its bill. */}}
  startingDeadlineSeconds: 21600
  jobTemplate:
    metadata:
      {{- omit (include "parsefleet.metadata" (list $ "run") | fromYaml) "name" "namespace" | toYaml | nindent 6 }}
    spec:
      {{- include "parsefleet.job" (list $ "run" $arguments) | trim | nindent 6 }}
{{- end }}
