{{- range $object := .Values.extraObjects }}
{{- if $object }}
---
{{ tpl (ternary $object (toYaml $object) (kindIs "string" $object)) $ }}
{{- end }}
{{- end }}
