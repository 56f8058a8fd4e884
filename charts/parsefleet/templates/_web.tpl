{{/* The web app's settings, as a map. One that is empty gets the app's own default. */}}
{{- define "parsefleet.webSettings" -}}
{{- $web := .Values.web }}{{ $oidc := $web.oidc | default dict -}}
PARSEFLEET_FLEET: {{ include "parsefleet.fleet" . | quote }}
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

{{/*
The spec of the web app's pod. It ends within the container, so that more of its fields can follow.
It is written apart from the services' pods, so that no key, `env` or role that is given to them can reach it.
*/}}
{{- define "parsefleet.webPod" -}}
{{- $web := .Values.web }}{{ $oidc := $web.oidc | default dict }}{{ $resources := $web.resources | default dict -}}
serviceAccountName: {{ include "parsefleet.name" . }}-web
{{ include "parsefleet.placement" . }}
volumes:
  - name: tmp
    emptyDir: {}
  {{- if .Values.tls.enabled }}
  - name: tls
    secret:
      secretName: {{ include "parsefleet.tlsSecret" . | quote }}
      items: [{key: ca.crt, path: ca.crt}]
  {{- end }}
  {{- include "parsefleet.trust" (list . $resources) }}
containers:
  - name: web
    {{- include "parsefleet.container" (list . .Values.image) | nindent 4 }}
    resources:
      {{- toYaml $resources | nindent 6 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      {{- if .Values.tls.enabled }}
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
{{- end }}
