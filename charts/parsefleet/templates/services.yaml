{{- $name := include "parsefleet.name" . }}
{{- $grpc := include "parsefleet.grpcPort" . }}
{{- $health := include "parsefleet.healthPort" . }}
{{- $metrics := include "parsefleet.metricsPort" . }}
{{- range $component := splitList " " (include "parsefleet.services" .) }}
{{- $own := get $.Values $component }}
{{- $it := list $ $component }}
{{- $annotations := dict "parsefleet/release" (printf "%s-release" $name) }}
{{- $_ := set $annotations "checksum/config" (pick $.Values "arms" "vendors" "prices" | toJson | sha256sum) }}
{{- if and $.Values.monitoring.annotations (not $.Values.monitoring.serviceMonitor.enabled) }}
{{- $_ := merge $annotations (dict "prometheus.io/scrape" "true" "prometheus.io/port" $metrics) }}
{{- end }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  {{- if not $own.autoscaling.enabled }}
  replicas: {{ $own.replicas }}
  {{- end }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels:
      {{- include "parsefleet.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "parsefleet.labels" $it | fromYaml) $.Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge $annotations $.Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      terminationGracePeriodSeconds: {{ add $own.graceSeconds 15 }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              {{- include "parsefleet.selector" $it | nindent 14 }}
      {{- include "parsefleet.pod" $it | nindent 6 }}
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
---
{{- /* Headless: a virtual address would balance connections, and put all of a run's calls on one pod. */}}
apiVersion: v1
kind: Service
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  clusterIP: None
  selector:
    {{- include "parsefleet.selector" $it | nindent 4 }}
  ports:
    - {name: grpc, port: {{ $grpc }}}
    - {name: metrics, port: {{ $metrics }}}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      {{- include "parsefleet.selector" $it | nindent 6 }}
{{- if $own.autoscaling.enabled }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: {{ $name }}-{{ $component }}}
  minReplicas: {{ $own.autoscaling.minReplicas }}
  maxReplicas: {{ $own.autoscaling.maxReplicas }}
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: {{ $own.autoscaling.targetCPUUtilizationPercentage }}}
{{- end }}
{{- end }}
