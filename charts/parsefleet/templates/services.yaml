{{- $name := include "parsefleet.name" . }}
{{- $grpc := include "parsefleet.grpcPort" . }}
{{- $metrics := include "parsefleet.metricsPort" . }}
{{- range $component := splitList " " (include "parsefleet.services" .) }}
{{- $own := get $.Values $component }}
{{- $it := list $ $component }}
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
    {{- include "parsefleet.pod" (append $it (include "parsefleet.servicePod" $it | fromYaml)) | nindent 4 }}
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
    {{- /* By the name alone, a mesh would read TLS as plain HTTP/2. */}}
    - {name: grpc, port: {{ $grpc }}, appProtocol: {{ ternary "tls" "grpc" $.Values.tls.enabled }}}
    - {name: metrics, port: {{ $metrics }}, appProtocol: http}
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
