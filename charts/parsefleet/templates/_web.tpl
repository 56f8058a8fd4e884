{{/* The web app's settings, as a map. One that is empty gets the app's own default. */}}
{{- define "parsefleet.webSettings" -}}
{{- $web := .Values.web }}{{ $oidc := $web.oidc | default dict -}}
PARSEFLEET_FLEET: {{ include "parsefleet.fleet" . | quote }}
PARSEFLEET_LOG_LEVEL: {{ .Values.logLevel | default "info" }}
PARSEFLEET_SCORER_ADDRESS: dns:///{{ include "parsefleet.host" (list . "scorer") }}.:{{ include "parsefleet.grpcPort" . }}
PARSEFLEET_WEB_URL: {{ include "parsefleet.webUrl" . | quote }}
PARSEFLEET_WEB_SESSION_SECONDS: "{{ with $web.sessionSeconds }}{{ int . }}{{ end }}"
{{- range $role, $groups := $web.roles }}
PARSEFLEET_WEB_{{ upper $role }}_GROUPS: {{ toJson $groups | quote }}
{{- end }}
PARSEFLEET_OIDC_ISSUER: {{ $oidc.issuer | default "" | quote }}
PARSEFLEET_OIDC_CLIENT_ID: {{ $oidc.clientId | default "" | quote }}
PARSEFLEET_OIDC_GROUPS_CLAIM: {{ $oidc.groupsClaim | default "" | quote }}
{{- if hasKey $oidc "scopes" }}
PARSEFLEET_OIDC_SCOPES: {{ prepend $oidc.scopes "openid" | join " " | quote }}
{{- end }}
{{- if .Values.tls.enabled }}
PARSEFLEET_TLS_CA: /etc/parsefleet/tls/ca.crt
PARSEFLEET_TLS_NAME: {{ include "parsefleet.tlsName" . | quote }}
{{- end }}
{{- include "parsefleet.networkSettings" . }}
{{- end }}

{{/* The chart's part of the web app's pod. It is written apart from the services', so that none of their keys can reach it. */}}
{{- define "parsefleet.webPod" -}}
{{- $oidc := .Values.web.oidc | default dict }}{{ $metrics := include "parsefleet.metricsPort" . -}}
annotations:
  {{- include "parsefleet.scrape" . | nindent 2 }}
{{- if .Values.tls.enabled }}
volumes:
  - name: tls
    secret:
      secretName: {{ include "parsefleet.tlsSecret" . | quote }}
      items: [{key: ca.crt, path: ca.crt}]
{{- end }}
container:
  name: web
  {{- if .Values.tls.enabled }}
  volumeMounts:
    - {name: tls, mountPath: /etc/parsefleet/tls, readOnly: true}
  {{- end }}
  env:
    {{- range $variable, $key := dict "WEB_TOKEN" "web-token" "WEB_SESSION_KEY" "session-key" }}
    - name: PARSEFLEET_{{ $variable }}
      valueFrom:
        secretKeyRef: {name: {{ include "parsefleet.webSecret" $ | quote }}, key: {{ $key }}}
    {{- end }}
    - name: PARSEFLEET_OIDC_CLIENT_SECRET
      valueFrom:
        secretKeyRef: {name: {{ quote $oidc.existingSecret }}, key: {{ $oidc.key | default "client-secret" | quote }}}
    {{- include "parsefleet.proxyLogin" . }}
    {{- range $variable, $value := include "parsefleet.webSettings" . | fromYaml }}
    - {name: {{ $variable }}, value: {{ quote $value }}}
    {{- end }}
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
{{- end }}
