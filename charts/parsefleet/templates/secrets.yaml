{{- /*
The Secrets that the operator does not give. They are rendered empty, so that a render holds no secret and never changes.
A Job then fills them, and the pods wait for that. A hook of Helm's would not do: with --wait, it would wait for the pods.
*/}}
{{- $wanted := dict }}
{{- if not .Values.token.existingSecret }}
{{- $_ := set $wanted "token" (dict "keys" (list .Values.token.key)) }}
{{- end }}
{{- if and .Values.minio.enabled (not .Values.s3.existingSecret) }}
{{- $_ := set $wanted "store" (dict "keys" (list .Values.s3.accessKeyName .Values.s3.secretKeyName)) }}
{{- end }}
{{- if and (include "parsefleet.webUrl" .) (not (.Values.web).existingSecret) }}
{{- $_ := set $wanted "web" (dict "keys" (list "web-token" "session-key")) }}
{{- end }}
{{- if and .Values.tls.enabled (not .Values.tls.existingSecret) }}
{{- $_ := set $wanted "tls" (dict "keys" (list "ca.crt" "tls.crt" "tls.key") "dnsName" (include "parsefleet.tlsName" .)) }}
{{- end }}

{{- $unfilled := list }}
{{- range $component, $secret := $wanted }}
{{- $_ := set $secret "name" (printf "%s-%s" (include "parsefleet.name" $) $component) }}
{{- $found := lookup "v1" "Secret" $.Release.Namespace $secret.name }}
{{- $kept := dict }}
{{- range $key := $secret.keys }}
{{- with get ($found.data | default dict) $key }}{{ $_ := set $kept $key (b64dec .) }}{{ end }}
{{- end }}
{{- if ne (len $kept) (len $secret.keys) }}{{ $unfilled = append $unfilled $secret }}{{ end }}
---
apiVersion: v1
kind: Secret
metadata:
  {{- include "parsefleet.metadata" (list $ $component) | nindent 2 }}
{{- with $found.type }}
type: {{ . }}
{{- end }}
{{- with $kept }}
{{- /* Else an upgrade would remove what 0.1.0 rendered. Not as `data`, which a rollback to an empty render would remove. */}}
stringData:
  {{- toYaml . | nindent 2 }}
{{- end }}
{{- end }}
{{- if $unfilled }}
{{ include "parsefleet.secretsJob" (list . $unfilled) }}
{{- end }}
