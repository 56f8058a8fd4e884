{{/* Short enough to leave room for a run's or a schedule's name. */}}
{{- define "parsefleet.name" -}}
{{- $name := ternary .Release.Name (printf "%s-parsefleet" .Release.Name) (contains "parsefleet" .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 36 -}}
{{- $name = printf "%s-%s" (trunc 29 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- $name -}}
{{- end }}

{{- define "parsefleet.services" -}}gateway reader judge scorer{{- end }}
{{- define "parsefleet.grpcPort" -}}50051{{- end }}
{{- /* Linux gives outgoing connections the even ports from 32768 up, and each stays taken for a minute. */}}
{{- define "parsefleet.healthPort" -}}9450{{- end }}
{{- define "parsefleet.metricsPort" -}}9451{{- end }}
{{- define "parsefleet.fleet" -}}{{ .Release.Namespace }}/{{ .Release.Name }}{{- end }}

{{- define "parsefleet.tokenSecret" -}}
{{ .Values.token.existingSecret | default (printf "%s-token" (include "parsefleet.name" .)) }}
{{- end }}

{{- define "parsefleet.storeSecret" -}}
{{ .Values.s3.existingSecret | default (printf "%s-store" (include "parsefleet.name" .)) }}
{{- end }}

{{- /* Empty while the web app is off. After `helm upgrade --reuse-values`, any of its values may be absent. */}}
{{- define "parsefleet.webUrl" -}}
{{ if (.Values.web).enabled }}{{ .Values.web.url | default "" | trimSuffix "/" | lower }}{{ end }}
{{- end }}

{{- define "parsefleet.webSecret" -}}
{{ .Values.web.existingSecret | default (printf "%s-web" (include "parsefleet.name" .)) }}
{{- end }}

{{- define "parsefleet.tlsSecret" -}}
{{ .Values.tls.existingSecret | default (printf "%s-tls" (include "parsefleet.name" .)) }}
{{- end }}

{{- define "parsefleet.tlsName" -}}
{{ .Values.tls.name | default (include "parsefleet.name" .) }}
{{- end }}

{{/* These take a list: the root, and then a component. An empty one means the whole release. */}}
{{- define "parsefleet.host" -}}
{{- $root := first . -}}
{{ include "parsefleet.name" $root }}-{{ last . }}.{{ $root.Release.Namespace }}.svc.{{ $root.Values.clusterDomain }}
{{- end }}

{{- define "parsefleet.selector" -}}
app.kubernetes.io/name: parsefleet
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "parsefleet.labels" -}}
{{ include "parsefleet.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{/* Ends with the labels, so that more can follow. */}}
{{- define "parsefleet.metadata" -}}
name: {{ include "parsefleet.name" (first .) }}-{{ last . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "parsefleet.labels" . | nindent 2 }}
{{- end }}
