{{/* What the chart itself gives the pods of the four services and of the Jobs: settings, credentials and volumes. */}}

{{/* The settings of a service or of a Job, as a map. Takes the root and that component. */}}
{{- define "parsefleet.settings" -}}
{{- $root := first . }}{{ $component := last . }}{{ $values := $root.Values }}
{{- $isJob := not (has $component (splitList " " (include "parsefleet.services" $root))) -}}
PARSEFLEET_STORE: {{ printf "s3://%s/%s" $values.s3.bucket (trimAll "/" $values.s3.prefix) | trimSuffix "/" | quote }}
PARSEFLEET_S3_ENDPOINT: {{ $values.s3.endpoint | default (printf "http://%s:9000" (include "parsefleet.host" (list $root "minio"))) | quote }}
PARSEFLEET_S3_REGION: {{ quote $values.s3.region }}
PARSEFLEET_FLEET: {{ include "parsefleet.fleet" $root | quote }}
PARSEFLEET_CONNECT_SECONDS: "120"
PARSEFLEET_LOG_LEVEL: {{ $values.logLevel | default "info" }}
{{- with ($values.s3.sse).type }}
PARSEFLEET_S3_SSE: {{ . }}
{{- end }}
{{- with ($values.s3.sse).kmsKeyId }}
PARSEFLEET_S3_KMS_KEY_ID: {{ quote . }}
{{- end }}
{{- if $values.s3.workloadIdentity }}
PARSEFLEET_S3_IDENTITY: workload
{{- end }}
{{- if eq $component "retention" }}
PARSEFLEET_CALLER: retention
{{- else if eq $component "run" }}
PARSEFLEET_CALLER: job/$(JOB_NAME)
PARSEFLEET_JOB_TOKEN_FILE: /etc/parsefleet/identity/token
{{- else if eq $component "scorer" }}
PARSEFLEET_RELEASE_CONFIGMAP: {{ include "parsefleet.name" $root }}-release
{{- end }}
{{- if $isJob }}
PARSEFLEET_SIDECAR_STOP_URLS: {{ include "parsefleet.sidecarStopUrls" $root }}
{{- range splitList " " (include "parsefleet.services" $root) }}
PARSEFLEET_{{ upper . }}_ADDRESS: dns:///{{ include "parsefleet.host" (list $root .) }}.:{{ include "parsefleet.grpcPort" $root }}
{{- end }}
{{- with include "parsefleet.webUrl" $root }}
PARSEFLEET_WEB_URL: {{ quote . }}
{{- end }}
{{- else if eq $component "scorer" }}
PARSEFLEET_GATEWAY_ADDRESS: dns:///{{ include "parsefleet.host" (list $root "gateway") }}.:{{ include "parsefleet.grpcPort" $root }}
{{- end }}
{{- if and $values.tls.enabled (or $isJob (eq $component "scorer")) }}
PARSEFLEET_TLS_CA: /etc/parsefleet/tls/ca.crt
PARSEFLEET_TLS_NAME: {{ include "parsefleet.tlsName" $root | quote }}
{{- end }}
{{- if and $values.tls.enabled (not $isJob) }}
PARSEFLEET_TLS_CERT: /etc/parsefleet/tls/tls.crt
PARSEFLEET_TLS_KEY: /etc/parsefleet/tls/tls.key
{{- end }}
{{- if and (eq $component "gateway") (or $values.arms $values.vendors) }}
PARSEFLEET_ARMS: /etc/parsefleet/config/arms.yaml
{{- end }}
{{- if has $component (list "gateway" "scorer") }}
PARSEFLEET_PDF_WORKERS: "2"
{{- end }}
{{- if eq $component "gateway" }}
PARSEFLEET_ENVIRONMENT: {{ include "parsefleet.fleet" $root | quote }}
{{- end }}
{{- if and (not $isJob) $values.prices }}
PARSEFLEET_PRICES: /etc/parsefleet/config/prices.yaml
{{- end }}
{{- if eq $component "scorer" }}
{{- $retained := list }}
{{- range $schedule := $values.schedules }}
{{- $retained = concat $retained (list ($schedule.spec.baseline | default $schedule.name) $schedule.spec.reuse) }}
{{- if hasPrefix "store://" (toString $schedule.spec.dataset) }}{{ $retained = append $retained $schedule.spec.dataset }}{{ end }}
{{- end }}
{{- with compact $retained }}
PARSEFLEET_RETAIN: {{ uniq . | join " " | quote }}
{{- end }}
{{- range $name, $usd := dict "APPROVAL_OVER" $values.spend.approvalOverUsd "MONTHLY_CEILING" $values.spend.monthlyCeilingUsd "CORE_HOUR" $values.coreHourUsd }}
{{- if not (kindIs "invalid" $usd) }}
PARSEFLEET_{{ $name }}_USD: {{ float64 $usd | printf "%f" | quote }}
{{- end }}
{{- end }}
{{- $teams := list }}
{{- range $name, $team := $values.teams }}
{{- $usd := ($team).monthlyBudgetUsd }}
{{- $teams = append $teams (ternary $name (printf "%s=%f" $name (float64 $usd)) (kindIs "invalid" $usd)) }}
{{- end }}
{{- with $teams }}
PARSEFLEET_TEAMS: {{ join "," . | quote }}
{{- end }}
{{- end }}
{{- include "parsefleet.networkSettings" $root }}
{{- end }}

{{/* That part of a pod's template, for `parsefleet.pod`. It ends within the container, so that more of its fields can follow. */}}
{{- define "parsefleet.workload" -}}
{{- $root := first . }}{{ $component := last . }}{{ $values := $root.Values }}{{ $name := include "parsefleet.name" $root }}
{{- $isJob := not (has $component (splitList " " (include "parsefleet.services" $root))) }}
{{- $keys := get (dict "gateway" $values.keys.vendors "reader" $values.keys.models "judge" $values.keys.models "run" $values.keys.datasets) $component -}}
volumes:
  {{- if not $isJob }}
  - name: config
    configMap: {name: {{ $name }}-config}
  {{- end }}
  {{- if $values.tls.enabled }}
  - name: tls
    secret:
      secretName: {{ include "parsefleet.tlsSecret" $root | quote }}
      {{- /* By name, so that the pod waits until they are there. */}}
      items:
        {{- range ternary (list "ca.crt") (list "ca.crt" "tls.crt" "tls.key") $isJob }}
        - {key: {{ . }}, path: {{ . }}}
        {{- end }}
  {{- end }}
  {{- if eq $component "run" }}
  - name: identity
    projected:
      sources:
        - serviceAccountToken: {path: token, audience: {{ include "parsefleet.audience" $root | quote }}, expirationSeconds: 3600}
  {{- end }}
container:
  name: {{ ternary "run" $component $isJob }}
  volumeMounts:
    {{- if eq $component "run" }}
    - {name: identity, mountPath: /etc/parsefleet/identity, readOnly: true}
    {{- end }}
    {{- if not $isJob }}
    - {name: config, mountPath: /etc/parsefleet/config, readOnly: true}
    {{- end }}
    {{- if $values.tls.enabled }}
    - {name: tls, mountPath: /etc/parsefleet/tls, readOnly: true}
    {{- end }}
  {{- with $keys }}
  envFrom:
    - secretRef: {name: {{ quote . }}}
  {{- end }}
  env:
    {{- if ne $component "run" }}
    - name: PARSEFLEET_TOKEN
      valueFrom:
        secretKeyRef: {name: {{ include "parsefleet.tokenSecret" $root | quote }}, key: {{ quote $values.token.key }}}
    {{- end }}
    {{- if not (or $values.s3.workloadIdentity (eq $component "retention")) }}
    {{- range $variable, $key := dict "ACCESS_KEY" $values.s3.accessKeyName "SECRET_KEY" $values.s3.secretKeyName }}
    - name: PARSEFLEET_S3_{{ $variable }}
      valueFrom:
        secretKeyRef: {name: {{ include "parsefleet.storeSecret" $root | quote }}, key: {{ quote $key }}}
    {{- end }}
    {{- end }}
    {{- if and (eq $component "scorer") (include "parsefleet.webUrl" $root) }}
    - name: PARSEFLEET_WEB_TOKEN
      valueFrom:
        secretKeyRef: {name: {{ include "parsefleet.webSecret" $root | quote }}, key: web-token}
    {{- end }}
    {{- include "parsefleet.proxyLogin" $root }}
    {{- if $isJob }}
    {{- range $variable, $label := dict "JOB_NAME" "job-name" "PARSEFLEET_LAUNCH_ID" "controller-uid" }}
    - name: {{ $variable }}
      valueFrom:
        fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/{{ $label }}']"}
    {{- end }}
    {{- end }}
    {{- range $variable, $value := include "parsefleet.settings" . | fromYaml }}
    - {name: {{ $variable }}, value: {{ quote $value }}}
    {{- end }}
{{- end }}

{{/* The settings of the proxy and the private CA, as more lines of a map. */}}
{{- define "parsefleet.networkSettings" -}}
{{- $values := .Values }}
{{- if or $values.proxy.http $values.proxy.https $values.proxy.existingSecret }}
{{- if not $values.proxy.existingSecret }}
HTTP_PROXY: {{ quote $values.proxy.http }}
HTTPS_PROXY: {{ quote $values.proxy.https }}
{{- end }}
NO_PROXY: {{ concat (list "localhost" "127.0.0.1" ".svc" (printf ".%s" $values.clusterDomain)) $values.proxy.noProxy | join "," | quote }}
{{- end }}
{{- if $values.privateCA.configMap }}
SSL_CERT_FILE: /tmp/trusted.crt
AWS_CA_BUNDLE: /tmp/trusted.crt
REQUESTS_CA_BUNDLE: /tmp/trusted.crt
{{- end }}
{{- end }}

{{/* The proxy's URLs from their Secret, as more of a container's `env`. */}}
{{- define "parsefleet.proxyLogin" -}}
    {{- with $secret := .Values.proxy.existingSecret }}
    {{- range list "HTTP_PROXY" "HTTPS_PROXY" }}
    - name: {{ . }}
      valueFrom:
        secretKeyRef: {name: {{ quote $secret }}, key: {{ . }}}
    {{- end }}
    {{- end }}
{{- end }}
