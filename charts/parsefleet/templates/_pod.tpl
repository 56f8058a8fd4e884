{{/*
A pod's template: the chart's own part, with the operator's settings. Every pod is made here.
Takes the root, the component, and that part: `container`, and any of `volumes`, `labels`, `annotations`,
`defaultAnnotations` (which the operator's override) and more fields of the `spec`.
*/}}
{{- define "parsefleet.pod" -}}
{{- $root := first . }}{{ $it := initial . }}{{ $component := index . 1 }}{{ $part := last . }}{{ $values := $root.Values }}
{{- if $part.Error }}{{ fail (printf "The pod of %s is not YAML: %s" $component $part.Error) }}{{ end }}
{{- $own := include "parsefleet.component" $it | fromYaml }}
{{- $base := include "parsefleet.container" $it | fromYaml }}
{{- $tmp := dict "name" "tmp" "mountPath" "/tmp" }}
{{- $volumes := concat (list (dict "name" "tmp" "emptyDir" dict)) ($part.volumes | default list) }}

{{- /* Of two variables with one name, the later stays: server-side apply refuses both. */}}
{{- $env := list }}{{ $seen := dict }}
{{- range concat ($part.container.env | default list) $own.env | reverse }}
{{- if not (hasKey $seen .name) }}{{ $env = prepend $env . }}{{ $_ := set $seen .name true }}{{ end }}
{{- end }}
{{- $main := merge $part.container $base }}
{{- with $env }}{{ $_ := set $main "env" . }}{{ end }}
{{- $_ := set $main "volumeMounts" (concat ($part.container.volumeMounts | default list) (list $tmp) $own.extraVolumeMounts) }}
{{- with concat ($part.container.envFrom | default list) $own.envFrom }}{{ $_ := set $main "envFrom" . }}{{ end }}

{{- $first := list }}
{{- if and $values.privateCA.configMap (not (has $component (list "minio" "secrets"))) }}
{{- $items := list (dict "key" $values.privateCA.key "path" "ca.crt") }}
{{- $volumes = append $volumes (dict "name" "private-ca" "configMap" (dict "name" $values.privateCA.configMap "items" $items)) }}
{{- $command := list "sh" "-c" "cat /etc/ssl/certs/ca-certificates.crt /private-ca/ca.crt > /tmp/trusted.crt" }}
{{- $mounts := list $tmp (dict "name" "private-ca" "mountPath" "/private-ca" "readOnly" true) }}
{{- $first = list (merge (dict "name" "trust" "command" $command "volumeMounts" $mounts) $base) }}
{{- end }}
{{- /* So that the operator's containers pass Pod Security `restricted` as they are. */}}
{{- range concat $own.initContainers $own.sidecars }}
{{- if not (hasKey . "securityContext") }}
{{- $_ := set . "securityContext" (dict "allowPrivilegeEscalation" false "capabilities" (dict "drop" (list "ALL"))) }}
{{- end }}
{{- end }}
{{- $first = concat $first $own.initContainers | default list }}
{{- $containers := list $main }}
{{- range $own.sidecars }}
{{- if or (eq (toString ($part.spec).restartPolicy) "Never") .restartPolicy }}
{{- /* A native sidecar, which the kubelet stops when the Job's own container has ended. */}}
{{- $first = append $first (set . "restartPolicy" "Always") }}
{{- else }}
{{- $containers = append $containers . }}
{{- end }}
{{- end }}

{{- $spec := dict "serviceAccountName" $own.serviceAccount.name "securityContext" $own.podSecurityContext }}
{{- /* With service links, a Service named parsefleet-gateway would set variables that look like our settings. */}}
{{- $spec = merge $spec (dict "automountServiceAccountToken" false "enableServiceLinks" false) }}
{{- $spec = include "parsefleet.overlay" (list $spec $part.spec) | fromYaml }}
{{- $pullSecrets := list }}
{{- range concat (($values.global).imagePullSecrets | default list) ($values.imagePullSecrets | default list) }}
{{- $pullSecrets = append $pullSecrets (ternary . (dict "name" .) (kindIs "map" .)) | uniq }}
{{- end }}
{{- $lists := dict "containers" $containers "initContainers" $first "volumes" (concat $volumes $own.extraVolumes) "imagePullSecrets" $pullSecrets }}
{{- range $field, $value := merge $lists (pick $own "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" "runtimeClassName") }}
{{- if $value }}{{ $_ := set $spec $field $value }}{{ end }}
{{- end }}
{{- range $spec.topologySpreadConstraints }}
{{- if not .labelSelector }}
{{- $_ := set . "labelSelector" (dict "matchLabels" (include "parsefleet.selector" $it | fromYaml)) }}
{{- end }}
{{- end }}

{{- /* MinIO's pod has no version, so that an upgrade leaves the store running. */}}
{{- $ours := include (ternary "parsefleet.selector" "parsefleet.ownLabels" (eq $component "minio")) $it | fromYaml -}}
metadata:
  labels:
    {{- include "parsefleet.overlay" (list $values.commonLabels $own.podLabels $part.labels $ours) | nindent 4 }}
  {{- with include "parsefleet.overlay" (list $values.commonAnnotations $part.defaultAnnotations $own.podAnnotations $part.annotations) | fromYaml }}
  annotations:
    {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  {{- toYaml $spec | nindent 2 }}
{{- end }}

{{/* What each of the chart's own containers has. Takes the root and the component. */}}
{{- define "parsefleet.container" -}}
{{- $own := include "parsefleet.component" . | fromYaml }}
{{- $locked := dict "allowPrivilegeEscalation" false "readOnlyRootFilesystem" true "capabilities" (dict "drop" (list "ALL")) -}}
{{ include "parsefleet.image" . }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  {{- include "parsefleet.overlay" (list $locked $own.securityContext) | nindent 2 }}
resources:
  {{- toYaml ($own.resources | default dict) | nindent 2 }}
{{- end }}
