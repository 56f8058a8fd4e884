{{- if (.Values.web).enabled }}
{{- $name := include "parsefleet.name" . }}
{{- $url := include "parsefleet.webUrl" . }}
{{- $web := .Values.web }}
{{- $it := list . "web" }}
{{- $metrics := include "parsefleet.metricsPort" . }}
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
    {{- include "parsefleet.pod" (append $it (include "parsefleet.webPod" . | fromYaml)) | nindent 4 }}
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
{{- if ($web.ingress).enabled }}
{{- $host := (urlParse $url).hostname }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  {{- include "parsefleet.metadata" (append $it (pick $web.ingress "annotations")) | nindent 2 }}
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
