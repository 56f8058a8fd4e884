{{- with .Values.monitoring.serviceMonitor }}
{{- if .enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "parsefleet.metadata" (list $ "metrics" (pick . "labels")) | nindent 2 }}
spec:
  selector:
    matchLabels:
      {{- include "parsefleet.selector" (list $ "") | nindent 6 }}
  endpoints:
    - {port: metrics, interval: {{ quote .interval }}}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- $rules := $.Files.Get "files/alerts.yaml" | replace "fleet=\"local\"" (printf "fleet=%q" (include "parsefleet.fleet" $)) | replace "RUNBOOK#" (printf "%s#" .runbookUrl) | fromYaml }}
{{- $webUrl := include "parsefleet.webUrl" $ }}
{{- range $rules.groups }}
{{- range .rules }}
{{- if and $webUrl .annotations.run_url }}
{{- $_ := set .annotations "run_url" (print $webUrl (trimPrefix "WEB" .annotations.run_url)) }}
{{- else }}
{{- $_ := unset .annotations "run_url" }}
{{- end }}
{{- if and $webUrl (eq .alert "ParsefleetServiceAbsent") }}
{{- $_ := set . "expr" (printf "%sor absent(parsefleet_service_info{fleet=%q, component=\"web\"})\n" .expr (include "parsefleet.fleet" $)) }}
{{- end }}
{{- end }}
{{- end }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "parsefleet.metadata" (list $ "alerts" (pick . "labels")) | nindent 2 }}
data:
  parsefleet.rules.yaml: |
    {{- toYaml $rules | nindent 4 }}
{{- end }}
{{- if .prometheusRule }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "parsefleet.metadata" (list $ "alerts" (pick . "labels")) | nindent 2 }}
spec:
  {{- toYaml $rules | nindent 2 }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.dashboards }}
{{- if .enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "parsefleet.metadata" (list $ "dashboards" (pick . "namespace" "labels" "annotations")) | nindent 2 }}
data:
  {{- range $path, $_ := $.Files.Glob "files/dashboards/*.json" }}
  parsefleet-{{ base $path }}: |
    {{- $.Files.Get $path | trim | nindent 4 }}
  {{- end }}
{{- end }}
{{- end }}
