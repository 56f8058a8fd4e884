{{/* A container's `image` and `imagePullPolicy`. Takes the root and the component. */}}
{{- define "parsefleet.image" -}}
{{- $root := first . }}{{ $own := (include "parsefleet.component" . | fromYaml).image | default dict }}
{{- $shared := ternary dict $root.Values.image (eq (last .) "minio") }}
{{- if not (or (has (last .) (list "gateway" "minio")) $own.repository) }}
{{- /* The slim image, unless the operator names one image for all. */}}
{{- $slim := $shared.slim | default dict }}
{{- if or $slim.tag $slim.digest (not (or $shared.tag $shared.digest)) }}
{{- $tag := $slim.tag | default (printf "%s-slim" $root.Chart.AppVersion) }}
{{- $shared = merge (dict "tag" $tag "digest" $slim.digest) (omit $shared "tag" "digest") }}
{{- end }}
{{- end }}
{{- /* A digest names one image, so it does not pass to a component that names another. */}}
{{- $image := merge (deepCopy $own) (ternary (omit $shared "digest") $shared (not (empty (or $own.repository $own.tag)))) }}
{{- $name := $image.repository }}
{{- with ($root.Values.global).imageRegistry }}
{{- $mirror := printf "%s/" (trimSuffix "/" .) }}
{{- if not (hasPrefix $mirror $name) }}
{{- $name = print $mirror (regexReplaceAll "^(localhost|[^/]*[.:][^/]*)/" $name "") }}
{{- end }}
{{- end -}}
{{- if $image.digest -}}
image: {{ printf "%s@%s" $name $image.digest | quote }}
{{- else -}}
image: {{ printf "%s:%s" $name ($image.tag | default $root.Chart.AppVersion) | quote }}
{{- end }}
imagePullPolicy: {{ $image.pullPolicy | default "IfNotPresent" }}
{{- end }}
