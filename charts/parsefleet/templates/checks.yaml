{{- /* All the subcharts of a parent share .Release, so each copy of this one notes its name there. */}}
{{- $claim := printf "parsefleet/%s" (include "parsefleet.name" .) }}
{{- $other := get .Release $claim | default .Chart.Name }}
{{- if ne $other .Chart.Name }}
{{- fail (printf "%s and %s would give their objects the same names. Set nameOverride for each." $other .Chart.Name) }}
{{- end }}
{{- $_ := set .Release $claim .Chart.Name }}
{{- with .Values }}
{{- if and .minio.enabled (or .s3.endpoint .s3.workloadIdentity) }}
{{- fail "The values name your own store, and the bundled MinIO is on too. Set minio.enabled to false." }}
{{- end }}
{{- if and (not .minio.enabled) (not .s3.endpoint) }}
{{- fail "With the bundled MinIO off, set s3.endpoint, such as https://s3.eu-west-1.amazonaws.com." }}
{{- end }}
{{- if and (not .minio.enabled) (eq (empty .s3.existingSecret) (not .s3.workloadIdentity)) }}
{{- fail "Your own store needs either s3.existingSecret or s3.workloadIdentity, and not both." }}
{{- end }}
{{- if and (.s3.sse).kmsKeyId (eq (toString (.s3.sse).type) "SSE-S3") }}
{{- fail "SSE-S3 takes no key. Set s3.sse.type to SSE-KMS, or remove s3.sse.kmsKeyId." }}
{{- end }}
{{- if and .minio.enabled (or (.s3.sse).type (.s3.sse).kmsKeyId) (not (or .minio.envFrom (contains "MINIO_KMS_" (toJson .minio.env)))) }}
{{- fail "s3.sse is set, and the bundled MinIO has no KMS. Use your own store, or give MINIO_KMS_SECRET_KEY in minio.env." }}
{{- end }}
{{- $keys := values .keys | compact }}
{{- if ne (len $keys) (len (uniq $keys)) }}
{{- fail "Each of keys.vendors, keys.models and keys.datasets needs a Secret of its own, or keys would reach pods that have no use for them." }}
{{- end }}
{{- range $env := list .env .job.env .gateway.env .reader.env .judge.env .scorer.env (.web).env .minio.env }}
{{- range include "parsefleet.envList" $env | fromYamlArray }}
{{- if and (hasKey . "value") (regexMatch "(^|_)(KEY|TOKEN|SECRET|PASSWORD)(_|$)" (upper .name)) (not (hasSuffix "_FILE" .name)) }}
{{- fail (printf "%s in `env` looks like a key, and would show in manifests. Put it in a Secret, and name that under keys, or in valueFrom." .name) }}
{{- end }}
{{- end }}
{{- end }}
{{- if contains "@" (print .proxy.http .proxy.https) }}
{{- fail "A proxy's login would show in manifests. Put its URLs in a Secret, and name that in proxy.existingSecret." }}
{{- end }}
{{- if and .tls.existingSecret (not .tls.enabled) }}
{{- fail "tls.existingSecret is set, but TLS is off. Set tls.enabled to true." }}
{{- end }}
{{- if ne (empty .tls.existingSecret) (empty .tls.name) }}
{{- fail "tls.existingSecret and tls.name go together. The name is a DNS name in that Secret's certificate." }}
{{- end }}
{{- if (.web).enabled }}
{{- $needed := dict "web.url" .web.url "web.oidc.issuer" (.web.oidc).issuer "web.oidc.clientId" (.web.oidc).clientId "web.oidc.existingSecret" (.web.oidc).existingSecret }}
{{- $_ := set $needed "web.roles.viewer, web.roles.reviewer or web.roles.analyst" (or (.web.roles).viewer (.web.roles).reviewer (.web.roles).analyst) }}
{{- $missing := list }}
{{- range $name, $value := $needed }}{{ if not $value }}{{ $missing = append $missing $name }}{{ end }}{{ end }}
{{- with $missing }}
{{- fail (printf "The web app does not run without sign-in. Set %s." (join "; " .)) }}
{{- end }}
{{- end }}
{{- $schedules := list }}
{{- range .schedules }}
{{- $name := printf "%s-%s" (include "parsefleet.name" $) .name }}
{{- if or (has .name $schedules) (regexMatch "^run(-|$)" .name) (gt (len $name) 52) }}
{{- fail (printf "Rename the schedule %s. Its name must be unique, must not begin with `run`, and must keep %s within 52 characters." .name $name) }}
{{- end }}
{{- $schedules = append $schedules .name }}
{{- $schedule := . }}
{{- $team := .spec.team | default "" | toString | trim | lower }}
{{- $budget := (get ($.Values.teams | default dict) $team | default dict).monthlyBudgetUsd }}
{{- range $value, $limit := dict "spend.monthlyCeilingUsd" $.Values.spend.monthlyCeilingUsd (printf "teams.%s.monthlyBudgetUsd" $team) $budget }}
{{- if and (not (kindIs "invalid" $limit)) (gt (float64 $schedule.spec.max_cost_usd) (float64 $limit)) }}
{{- fail (printf "The schedule %s has a max_cost_usd of %v, which is above the %v of %s. Lower the one, or raise the other." $schedule.name $schedule.spec.max_cost_usd $limit $value) }}
{{- end }}
{{- end }}
{{- end }}
{{- end }}
