{{- /* Each is made once. An upgrade finds it in the cluster, and keeps it. */}}
{{- if not .Values.token.existingSecret }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "parsefleet.tokenSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "parsefleet.metadata" (list . "token") | nindent 2 }}
data:
  {{ quote .Values.token.key }}: {{ get $kept .Values.token.key | default (randAlphaNum 48 | b64enc) | quote }}
{{- end }}

{{- if and .Values.minio.enabled (not .Values.s3.existingSecret) }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "parsefleet.storeSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "parsefleet.metadata" (list . "store") | nindent 2 }}
data:
  {{ quote .Values.s3.accessKeyName }}: {{ get $kept .Values.s3.accessKeyName | default (randAlphaNum 20 | b64enc) | quote }}
  {{ quote .Values.s3.secretKeyName }}: {{ get $kept .Values.s3.secretKeyName | default (randAlphaNum 40 | b64enc) | quote }}
{{- end }}

{{- if and (include "parsefleet.webUrl" .) (not (.Values.web).existingSecret) }}
{{- $kept := (lookup "v1" "Secret" .Release.Namespace (include "parsefleet.webSecret" .)).data | default dict }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "parsefleet.metadata" (list . "web") | nindent 2 }}
data:
  {{- range list "web-token" "session-key" }}
  {{ . }}: {{ get $kept . | default (randAlphaNum 48 | b64enc) | quote }}
  {{- end }}
{{- end }}

{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $data := (lookup "v1" "Secret" .Release.Namespace (include "parsefleet.tlsSecret" .)).data }}
{{- if not $data }}
{{- $name := include "parsefleet.tlsName" . }}
{{- $issuer := genCA (printf "%s-ca" $name) 3650 }}
{{- $signed := genSignedCert $name nil (list $name) 3650 $issuer }}
{{- $data = dict "ca.crt" (b64enc $issuer.Cert) "tls.crt" (b64enc $signed.Cert) "tls.key" (b64enc $signed.Key) }}
{{- end }}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/tls
metadata:
  {{- include "parsefleet.metadata" (list . "tls") | nindent 2 }}
data:
  {{- toYaml $data | nindent 2 }}
{{- end }}
