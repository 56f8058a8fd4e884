{{/* Takes the root and an image's values. */}}
{{- define "parsefleet.container" -}}
{{- $root := first . }}{{ $image := last . }}{{ $name := $image.repository }}
{{- $mirror := printf "%s/" (trimSuffix "/" $root.Values.global.imageRegistry) }}
{{- if and $root.Values.global.imageRegistry (not (hasPrefix $mirror $name)) }}
{{- $name = print $mirror (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $name "") }}
{{- end -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $name $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $name ($image.tag | default $root.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end }}

{{/* What every pod has, MinIO's too. */}}
{{- define "parsefleet.placement" -}}
automountServiceAccountToken: false
{{- /* Else a Service named parsefleet-gateway would set variables that look like our settings. */}}
enableServiceLinks: false
securityContext:
  {{- toYaml .Values.podSecurityContext | nindent 2 }}
{{- with .Values.global.imagePullSecrets }}
imagePullSecrets:
  {{- range . }}
  - name: {{ quote . }}
  {{- end }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- with get $.Values $field }}
{{ toYaml (dict $field .) }}
{{- end }}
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

{{/* The last of a pod's volumes, and the container that adds the private CA to the public ones. Takes the root and resources. */}}
{{- define "parsefleet.trust" -}}
{{- $root := first . }}{{ $values := $root.Values }}
  {{- if $values.privateCA.configMap }}
  - name: private-ca
    configMap:
      name: {{ quote $values.privateCA.configMap }}
      items: [{key: {{ quote $values.privateCA.key }}, path: ca.crt}]
initContainers:
  - name: trust
    {{- include "parsefleet.container" (list $root $values.image) | nindent 4 }}
    command: [sh, -c, cat /etc/ssl/certs/ca-certificates.crt /private-ca/ca.crt > /tmp/trusted.crt]
    resources:
      {{- toYaml (last .) | nindent 6 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      - {name: private-ca, mountPath: /private-ca, readOnly: true}
  {{- end }}
{{- end }}

{{/* The settings of a service or of `run`, as a map. Takes the root and that component. */}}
{{- define "parsefleet.settings" -}}
{{- $root := first . }}{{ $component := last . }}{{ $values := $root.Values -}}
PARSEFLEET_STORE: {{ printf "s3://%s/%s" $values.s3.bucket (trimAll "/" $values.s3.prefix) | trimSuffix "/" | quote }}
PARSEFLEET_S3_ENDPOINT: {{ $values.s3.endpoint | default (printf "http://%s:9000" (include "parsefleet.host" (list $root "minio"))) | quote }}
PARSEFLEET_S3_REGION: {{ quote $values.s3.region }}
PARSEFLEET_FLEET: {{ include "parsefleet.fleet" $root | quote }}
PARSEFLEET_CONNECT_SECONDS: "120"
{{- if $values.s3.workloadIdentity }}
PARSEFLEET_S3_IDENTITY: workload
{{- end }}
{{- if eq $component "run" }}
{{- range splitList " " (include "parsefleet.services" $root) }}
PARSEFLEET_{{ upper . }}_ADDRESS: dns:///{{ include "parsefleet.host" (list $root .) }}.:{{ include "parsefleet.grpcPort" $root }}
{{- end }}
{{- with include "parsefleet.webUrl" $root }}
PARSEFLEET_WEB_URL: {{ quote . }}
{{- end }}
{{- if $values.tls.enabled }}
PARSEFLEET_TLS_CA: /etc/parsefleet/tls/ca.crt
PARSEFLEET_TLS_NAME: {{ include "parsefleet.tlsName" $root | quote }}
{{- end }}
{{- else if $values.tls.enabled }}
PARSEFLEET_TLS_CERT: /etc/parsefleet/tls/tls.crt
PARSEFLEET_TLS_KEY: /etc/parsefleet/tls/tls.key
{{- end }}
{{- if and (eq $component "gateway") (or $values.arms $values.vendors) }}
PARSEFLEET_ARMS: /etc/parsefleet/config/arms.yaml
{{- end }}
{{- if eq $component "gateway" }}
PARSEFLEET_ENVIRONMENT: {{ include "parsefleet.fleet" $root | quote }}
{{- end }}
{{- if and (ne $component "run") $values.prices }}
PARSEFLEET_PRICES: /etc/parsefleet/config/prices.yaml
{{- end }}
{{- if eq $component "scorer" }}
{{- range $name, $usd := dict "APPROVAL_OVER" $values.spend.approvalOverUsd "MONTHLY_CEILING" $values.spend.monthlyCeilingUsd "CORE_HOUR" $values.coreHourUsd }}
{{- if not (kindIs "invalid" $usd) }}
PARSEFLEET_{{ $name }}_USD: {{ float64 $usd | printf "%f" | quote }}
{{- end }}
{{- end }}
{{- end }}
{{- include "parsefleet.networkSettings" $root }}
{{- end }}

{{/*
The spec of a service's or a Job's pod. It ends within the container, so that more of its fields can follow.
Takes the root and the component.
*/}}
{{- define "parsefleet.pod" -}}
{{- $root := first . }}{{ $component := last . }}{{ $values := $root.Values }}{{ $name := include "parsefleet.name" $root }}
{{- $isRun := eq $component "run" }}
{{- $own := get $values (ternary "job" $component $isRun) }}
{{- $keys := get (dict "gateway" $values.keys.vendors "reader" $values.keys.models "judge" $values.keys.models "run" $values.keys.datasets) $component -}}
serviceAccountName: {{ $name }}-{{ $component }}
{{ include "parsefleet.placement" $root }}
volumes:
  - name: tmp
    emptyDir: {}
  {{- if not $isRun }}
  - name: config
    configMap: {name: {{ $name }}-config}
  {{- end }}
  {{- if $values.tls.enabled }}
  - name: tls
    secret:
      secretName: {{ include "parsefleet.tlsSecret" $root | quote }}
      {{- if $isRun }}
      items: [{key: ca.crt, path: ca.crt}]
      {{- end }}
  {{- end }}
  {{- with $own.extraVolumes }}
  {{- toYaml . | nindent 2 }}
  {{- end }}
  {{- include "parsefleet.trust" (list $root $own.resources) }}
containers:
  - name: {{ $component }}
    {{- include "parsefleet.container" (list $root $values.image) | nindent 4 }}
    resources:
      {{- toYaml $own.resources | nindent 6 }}
    volumeMounts:
      - {name: tmp, mountPath: /tmp}
      {{- if not $isRun }}
      - {name: config, mountPath: /etc/parsefleet/config, readOnly: true}
      {{- end }}
      {{- if $values.tls.enabled }}
      - {name: tls, mountPath: /etc/parsefleet/tls, readOnly: true}
      {{- end }}
      {{- with $own.extraVolumeMounts }}
      {{- toYaml . | nindent 6 }}
      {{- end }}
    {{- with $keys }}
    envFrom:
      - secretRef: {name: {{ quote . }}}
    {{- end }}
    env:
      - name: PARSEFLEET_TOKEN
        valueFrom:
          secretKeyRef: {name: {{ include "parsefleet.tokenSecret" $root | quote }}, key: {{ quote $values.token.key }}}
      {{- if not $values.s3.workloadIdentity }}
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
      {{- if $isRun }}
      {{- range $variable, $label := dict "JOB_NAME" "job-name" "PARSEFLEET_LAUNCH_ID" "controller-uid" }}
      - name: {{ $variable }}
        valueFrom:
          fieldRef: {fieldPath: "metadata.labels['batch.kubernetes.io/{{ $label }}']"}
      {{- end }}
      {{- end }}
      {{- range $variable, $value := mergeOverwrite (include "parsefleet.settings" . | fromYaml) $values.env ($own.env | default dict) }}
      - {name: {{ quote $variable }}, value: {{ ternary $value (toJson $value) (kindIs "string" $value) | quote }}}
      {{- end }}
{{- end }}

{{/* A Job's spec. Takes the root and the command's arguments. */}}
{{- define "parsefleet.job" -}}
{{- $root := first . -}}
{{- range $field := list "backoffLimit" "activeDeadlineSeconds" "ttlSecondsAfterFinished" }}
{{- if hasKey $root.Values.job $field }}
{{ $field }}: {{ get $root.Values.job $field | int }}
{{- end }}
{{- end }}
podReplacementPolicy: Failed
podFailurePolicy:
  rules:
    - action: Ignore
      onPodConditions: [{type: DisruptionTarget, status: "True"}]
    {{- /* A tripped gate, bad input and a reached cap: a resume would end the same way. */}}
    - action: FailJob
      onExitCodes: {containerName: run, operator: In, values: [1, 2, 3]}
template:
  metadata:
    labels:
      {{- merge (include "parsefleet.labels" (list $root "run") | fromYaml) $root.Values.podLabels | toYaml | nindent 6 }}
    {{- with $root.Values.podAnnotations }}
    annotations:
      {{- toYaml . | nindent 6 }}
    {{- end }}
  spec:
    restartPolicy: Never
    {{- include "parsefleet.pod" (list $root "run") | nindent 4 }}
        args: {{ toJson (last .) }}
{{- end }}
