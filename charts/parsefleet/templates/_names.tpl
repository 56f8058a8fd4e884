{{/* What every object's name begins with. It is short enough to leave room for a run's or a schedule's name. */}}
{{- define "parsefleet.name" -}}
{{- $chart := .Values.nameOverride | default "parsefleet" -}}
{{- $name := ternary .Release.Name (printf "%s-%s" .Release.Name $chart) (contains $chart .Release.Name) | replace "." "-" -}}
{{- if gt (len $name) 36 -}}
{{- $name = printf "%s-%s" (trunc 29 $name | trimSuffix "-") (sha256sum $name | trunc 6) -}}
{{- end -}}
{{- .Values.fullnameOverride | default $name -}}
{{- end }}

{{/* The release's name in selectors and for `--release`. Copies under one parent chart have aliases, and differ by their overrides. */}}
{{- define "parsefleet.instance" -}}
{{- if and (ne .Chart.Name "parsefleet") (or .Values.nameOverride .Values.fullnameOverride) -}}
{{ include "parsefleet.name" . }}
{{- else -}}
{{ .Release.Name }}
{{- end -}}
{{- end }}

{{- define "parsefleet.services" -}}gateway reader judge scorer{{- end }}
{{- define "parsefleet.grpcPort" -}}50051{{- end }}
{{- /* Linux gives outgoing connections the even ports from 32768 up, and each stays taken for a minute. */}}
{{- define "parsefleet.healthPort" -}}9450{{- end }}
{{- define "parsefleet.metricsPort" -}}9451{{- end }}
{{- define "parsefleet.fleet" -}}{{ .Release.Namespace }}/{{ include "parsefleet.instance" . }}{{- end }}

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
app.kubernetes.io/instance: {{ include "parsefleet.instance" (first .) | quote }}
{{- with last . }}
app.kubernetes.io/component: {{ . }}
{{- end }}
{{- end }}

{{- define "parsefleet.ownLabels" -}}
{{ include "parsefleet.selector" . }}
app.kubernetes.io/version: {{ (first .).Chart.AppVersion | quote }}
{{- end }}

{{/* An object's metadata. Takes the root, the component and, if it has any, a map of its `name`, `namespace`, `labels` and `annotations`. */}}
{{- define "parsefleet.metadata" -}}
{{- $root := first . }}{{ $it := slice . 0 2 }}{{ $more := ternary (last .) dict (eq (len .) 3) -}}
name: {{ $more.name | default (printf "%s-%s" (include "parsefleet.name" $root) (last $it)) | quote }}
namespace: {{ $more.namespace | default $root.Release.Namespace | quote }}
{{- with include "parsefleet.overlay" (list $root.Values.commonAnnotations $more.annotations) | fromYaml }}
annotations:
  {{- toYaml . | nindent 2 }}
{{- end }}
labels:
  {{- include "parsefleet.overlay" (list $root.Values.commonLabels (include "parsefleet.ownLabels" $it | fromYaml) $more.labels) | nindent 2 }}
{{- end }}
