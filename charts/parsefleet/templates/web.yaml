{{- if (.Values.web).enabled }}
{{- $name := include "parsefleet.name" . }}
{{- $url := include "parsefleet.webUrl" . }}
{{- $web := .Values.web }}
{{- $it := list . "web" }}
{{- $metrics := include "parsefleet.metricsPort" . }}
{{- $annotations := dict }}
{{- if and .Values.monitoring.annotations (not .Values.monitoring.serviceMonitor.enabled) }}
{{- $annotations = dict "prometheus.io/scrape" "true" "prometheus.io/port" $metrics }}
{{- end }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  replicas: {{ dig "replicas" 1 $web }}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 100%}
  selector:
    matchLabels:
      {{- include "parsefleet.selector" $it | nindent 6 }}
  template:
    metadata:
      labels:
        {{- merge (include "parsefleet.labels" $it | fromYaml) .Values.podLabels | toYaml | nindent 8 }}
      annotations:
        {{- merge $annotations .Values.podAnnotations | toYaml | nindent 8 }}
    spec:
      {{- include "parsefleet.webPod" . | nindent 6 }}
          args: [serve, web, --host=0.0.0.0, --port=8080, --metrics-port={{ $metrics }}, --grace-seconds=20]
          ports:
            - {name: http, containerPort: 8080}
            - {name: metrics, containerPort: {{ $metrics }}}
          startupProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 1, timeoutSeconds: 5, failureThreshold: 240}
          readinessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 5, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: http}, periodSeconds: 20, timeoutSeconds: 10}
          lifecycle:
            {{- /* So that the Ingress has stopped sending to it first. */}}
            preStop: {sleep: {seconds: 3}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "parsefleet.selector" $it | nindent 4 }}
  ports:
    - {name: http, port: 80, targetPort: http}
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
{{- if ($web.ingress).enabled }}
{{- $host := (urlParse $url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
  {{- with $web.ingress.annotations }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- with $web.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with $web.ingress.tlsSecret }}
  tls:
    - {hosts: [{{ quote $host }}], secretName: {{ quote . }}}
  {{- end }}
  rules:
    - host: {{ quote $host }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ $name }}-web, port: {name: http}}
{{- end }}
{{- end }}
