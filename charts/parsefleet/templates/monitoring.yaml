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
    - port: metrics
      interval: {{ quote .interval }}
      {{- range $field, $steps := pick . "relabelings" "metricRelabelings" }}
      {{- with $steps }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
{{- end }}
{{- end }}

{{- with .Values.monitoring.alerts }}
{{- $webUrl := include "parsefleet.webUrl" $ }}
{{- $fleet := include "parsefleet.fleet" $ }}
{{- $runbook := printf "%s/runbook" ($webUrl | default (printf "http://%s:%s" (include "parsefleet.host" (list $ "scorer")) (include "parsefleet.metricsPort" $))) }}
{{- /* `helm upgrade --reuse-values` brings back the default of 0.1.0, which was a path. */}}
{{- if and .runbookUrl (not (regexMatch "^docs/(reference/)?operations.md$" .runbookUrl)) }}
{{- if not (regexMatch "^https?://[^/#\\s{}][^#\\s{}]*$" .runbookUrl) }}
{{- fail "monitoring.alerts.runbookUrl must be a URL with no #, such as https://wiki.corp.example/parsefleet. Leave it empty for the page that the release serves." }}
{{- end }}
{{- $runbook = .runbookUrl }}
{{- end }}
{{- $changes := .rules | default dict }}
{{- $groups := list }}
{{- $names := list }}
{{- range $group := ($.Files.Get "files/alerts.yaml" | replace "fleet=\"local\"" (printf "fleet=%q" $fleet) | fromYaml).groups }}
{{- $kept := list }}
{{- range $group.rules }}
{{- $names = append $names .alert }}
{{- $_ := set .annotations "runbook_url" (print $runbook (trimPrefix "RUNBOOK" .annotations.runbook_url)) }}
{{- if and $webUrl .annotations.run_url }}
{{- $_ := set .annotations "run_url" (print $webUrl (trimPrefix "WEB" .annotations.run_url)) }}
{{- else }}
{{- $_ := unset .annotations "run_url" }}
{{- end }}
{{- if and $webUrl (eq .alert "ParsefleetServiceAbsent") }}
{{- $_ := set . "expr" (printf "%sor absent(parsefleet_service_info{fleet=%q, component=\"web\"})\n" .expr $fleet) }}
{{- end }}
{{- $change := get $changes .alert | default dict }}
{{- if dig "enabled" true $change }}
{{- $kept = append $kept (mergeOverwrite . (pick $change "labels" "annotations" "for")) }}
{{- end }}
{{- end }}
{{- with $kept }}{{ $groups = append $groups (set $group "rules" .) }}{{ end }}
{{- end }}
{{- range $name, $_ := $changes }}
{{- if not (has $name $names) }}
{{- fail (printf "monitoring.alerts.rules names %s, and there is no such alert. The alerts are: %s." $name (join ", " $names)) }}
{{- end }}
{{- end }}
{{- $rules := dict "groups" $groups }}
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
