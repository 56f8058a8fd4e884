{{/*
A Job's spec, for runs, schedules and `helm test`. Takes the root, the component and the command's arguments.
The component gives the pod its label and its ServiceAccount.
*/}}
{{- define "parsefleet.job" -}}
{{- $root := first . }}{{ $it := initial . -}}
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
  {{- $own := include "parsefleet.workload" $it | fromYaml }}
  {{- $_ := set $own.container "args" (last .) }}
  {{- $_ := set $own "spec" (dict "restartPolicy" "Never") }}
  {{- $_ := set $own "defaultAnnotations" (include "parsefleet.meshAnnotations" false | fromYaml) }}
  {{- include "parsefleet.pod" (append $it $own) | nindent 2 }}
{{- end }}
