{{/* The chart's part of a service's pod. Takes the root and the component. */}}
{{- define "parsefleet.servicePod" -}}
{{- $root := first . }}{{ $component := last . }}{{ $own := get $root.Values $component }}
{{- $grpc := include "parsefleet.grpcPort" $root }}
{{- $health := include "parsefleet.healthPort" $root }}
{{- $metrics := include "parsefleet.metricsPort" $root -}}
defaultAnnotations:
  {{- include "parsefleet.meshAnnotations" true | nindent 2 }}
annotations:
  parsefleet/release: {{ include "parsefleet.name" $root }}-release
  checksum/config: {{ pick $root.Values "arms" "vendors" "prices" | toJson | sha256sum | quote }}
  {{- include "parsefleet.scrape" $root | nindent 2 }}
spec:
  automountServiceAccountToken: {{ eq (last .) "scorer" }}
  terminationGracePeriodSeconds: {{ add $own.graceSeconds 15 }}
  topologySpreadConstraints:
    - {topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway}
{{ include "parsefleet.workload" . }}
  args:
    - serve
    - {{ $component }}
    - --host=0.0.0.0
    - --port={{ $grpc }}
    - --health-port={{ $health }}
    - --metrics-port={{ $metrics }}
    - --grace-seconds={{ int $own.graceSeconds }}
  ports:
    - {name: grpc, containerPort: {{ $grpc }}}
    - {name: metrics, containerPort: {{ $metrics }}}
  startupProbe: {grpc: {port: {{ $health }}}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 240}
  readinessProbe: {grpc: {port: {{ $health }}}, periodSeconds: 5, timeoutSeconds: 5}
  {{- /* Patient, since a restart loses calls that are paid for. */}}
  livenessProbe: {grpc: {port: {{ $health }}}, periodSeconds: 20, timeoutSeconds: 10, failureThreshold: 9}
  lifecycle:
    {{- /* So that it has left the DNS before its callers look again. */}}
    preStop: {sleep: {seconds: 3}}
{{- end }}

{{/* The annotations by which a plain Prometheus finds a pod. */}}
{{- define "parsefleet.scrape" -}}
{{- if and .Values.monitoring.annotations (not .Values.monitoring.serviceMonitor.enabled) -}}
prometheus.io/scrape: "true"
prometheus.io/port: {{ include "parsefleet.metricsPort" . | quote }}
{{- end }}
{{- end }}
