{{- if (.Values.retention).enabled }}
{{- /* After --reuse-values from an earlier chart, the defaults of values.yaml are missing. */}}
{{- $retention := mergeOverwrite (dict "olderThan" "90d" "schedule" "30 4 * * *" "timeZone" "Etc/UTC" "suspend" false) .Values.retention }}
{{- range .Values.schedules }}
{{- if eq .name "retention" }}
{{- fail "Rename the schedule `retention`. With retention.enabled, that CronJob's name is taken." }}
{{- end }}
{{- end }}
{{- $name := printf "%s-retention" (include "parsefleet.name" .) }}
{{- if gt (len $name) 52 }}
{{- fail (printf "The CronJob %s would pass 52 characters. Set a shorter fullnameOverride." $name) }}
{{- end }}
apiVersion: batch/v1
kind: CronJob
metadata:
  {{- include "parsefleet.metadata" (list . "retention") | nindent 2 }}
spec:
  schedule: {{ quote $retention.schedule }}
  timeZone: {{ quote $retention.timeZone }}
  suspend: {{ $retention.suspend }}
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 21600
  jobTemplate:
    metadata:
      {{- omit (include "parsefleet.metadata" (list . "retention") | fromYaml) "name" "namespace" | toYaml | nindent 6 }}
    spec:
      {{- include "parsefleet.job" (list . "retention" (list "purge" (printf "--before=%s" $retention.olderThan))) | trim | nindent 6 }}
{{- end }}
