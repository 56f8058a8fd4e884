{{/* The operator's settings for one component: the top-level values, combined with the component's own. */}}

{{/*
Gives those settings as YAML. Takes the root and the component. One that has no section in the values is a Job, and takes `job`.
After `helm upgrade --reuse-values`, any value that 0.1.0 lacked may be absent.
*/}}
{{- define "parsefleet.component" -}}
{{- $root := first . }}{{ $component := last . }}{{ $values := $root.Values }}
{{- $hasSection := has $component (concat (splitList " " (include "parsefleet.services" $root)) (list "web" "minio")) }}
{{- $own := get $values (ternary $component "job" $hasSection) | default dict | deepCopy }}
{{- /* What can carry a key or a cloud role stays away from the pods that have no use for one. */}}
{{- $shared := ternary dict $values (has $component (list "web" "minio" "secrets")) }}
{{- if eq $component "secrets" }}
{{- $own = omit $own "env" "envFrom" "sidecars" "initContainers" "extraVolumes" "extraVolumeMounts" "serviceAccount" "serviceAccountAnnotations" }}
{{- end }}
{{- range $field := list "nodeSelector" "tolerations" "affinity" "topologySpreadConstraints" "priorityClassName" "runtimeClassName" }}
{{- $_ := set $own $field (get $own $field | default (get $values $field)) }}
{{- end }}
{{- range $field := list "podAnnotations" "podLabels" "podSecurityContext" "securityContext" }}
{{- $_ := set $own $field (include "parsefleet.overlay" (list (get $values $field) (get $own $field)) | fromYaml) }}
{{- end }}
{{- range $field := list "envFrom" "sidecars" "initContainers" "extraVolumes" "extraVolumeMounts" }}
{{- $_ := set $own $field (concat (get $shared $field | default list) (get $own $field | default list) | default list) }}
{{- end }}
{{- $_ := set $own "env" (concat (include "parsefleet.envList" $shared.env | fromYamlArray) (include "parsefleet.envList" $own.env | fromYamlArray) | default list) }}
{{- $account := include "parsefleet.overlay" (list (dict "create" true) $shared.serviceAccount $own.serviceAccount) | fromYaml }}
{{- $annotations := list $shared.serviceAccountAnnotations ($shared.serviceAccount).annotations $own.serviceAccountAnnotations ($own.serviceAccount).annotations }}
{{- $_ := set $account "annotations" (include "parsefleet.overlay" $annotations | fromYaml) }}
{{- if and (not $account.create) (not $account.name) }}
{{- fail (printf "serviceAccount.create is false for %s, so give the existing ServiceAccount's name in serviceAccount.name." (ternary $component "job" $hasSection)) }}
{{- end }}
{{- $_ := set $account "name" ($account.name | default (printf "%s-%s" (include "parsefleet.name" $root) $component)) }}
{{- toYaml (set $own "serviceAccount" $account) }}
{{- end }}

{{/* Takes the root and the component. */}}
{{- define "parsefleet.serviceAccountName" -}}
{{ (include "parsefleet.component" . | fromYaml).serviceAccount.name }}
{{- end }}

{{/* Merges a list of maps, key by key. The last wins, even with false or 0, and null removes a key. */}}
{{- define "parsefleet.overlay" -}}
{{- $merged := dict }}
{{- range $map := compact . }}
{{- range $key, $value := $map }}
{{- $_ := set $merged $key $value }}
{{- if kindIs "invalid" $value }}{{ $_ := unset $merged $key }}{{ end }}
{{- end }}
{{- end }}
{{- toYaml $merged }}
{{- end }}

{{/* Turns `env`, a map or a list, into a container's list. A map's references come first, so that its values can use $(NAME). */}}
{{- define "parsefleet.envList" -}}
{{- $entries := list }}
{{- if kindIs "map" . }}
{{- range $name, $value := . }}
{{- if kindIs "map" $value }}
{{- $entries = prepend $entries (merge (dict "name" $name) $value) }}
{{- else if not (kindIs "invalid" $value) }}
{{- $entries = append $entries (dict "name" $name "value" $value) }}
{{- end }}
{{- end }}
{{- else if . }}
{{- $entries = deepCopy . }}
{{- end }}
{{- range $entries }}
{{- if and (hasKey . "value") (not (kindIs "string" .value)) }}{{ $_ := set . "value" (toJson .value) }}{{ end }}
{{- end }}
{{- toYaml $entries }}
{{- end }}
