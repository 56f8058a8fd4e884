{{/* The Job that fills the empty Secrets, with its rights. Takes the root and those Secrets. */}}
{{- define "parsefleet.secretsJob" -}}
{{- $root := first . }}{{ $values := $root.Values }}{{ $it := list $root "secrets" }}
{{- $name := printf "%s-secrets" (include "parsefleet.name" $root) }}
{{- $account := $name }}
{{- if dig "create" true ($values.serviceAccount | default dict) }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
automountServiceAccountToken: false
{{- else }}
{{- $account = include "parsefleet.serviceAccountName" (list $root "scorer") }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      {{- range last . }}
      - {{ quote .name }}
      {{- end }}
    verbs: [get, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ quote $account }}, namespace: {{ quote $root.Release.Namespace }}}
{{- if $values.networkPolicy.enabled }}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "parsefleet.selector" $it | nindent 6 }}
  policyTypes: [Ingress{{ if $values.networkPolicy.egress }}, Egress{{ end }}]
  {{- if $values.networkPolicy.egress }}
  egress:
    {{- include "parsefleet.apiServerEgress" $root | nindent 4 }}
  {{- end }}
{{- end }}
---
{{- $pod := include "parsefleet.pod" (append $it (include "parsefleet.secretsPod" (list $account (last .)) | fromYaml)) }}
{{- /* A Job's pod cannot be changed, so another pod, or another revision, gets another name. */}}
{{- $jobName := printf "%s-%s" $name (print $root.Release.Revision $pod | sha256sum | trunc 8) }}
{{- /* Argo CD runs it beside the rest at each sync. Neither it nor Flux then misses a Job that has expired. */}}
{{- $annotations := dict "argocd.argoproj.io/hook" "Sync" "argocd.argoproj.io/hook-delete-policy" "BeforeHookCreation,HookSucceeded" }}
{{- $_ := set $annotations "helm.toolkit.fluxcd.io/driftDetection" "disabled" }}
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "parsefleet.metadata" (append $it (dict "name" $jobName "annotations" $annotations)) | nindent 2 }}
spec:
  ttlSecondsAfterFinished: 600
  template:
    {{- $pod | nindent 4 }}
{{- end }}

{{/* Takes the ServiceAccount's name and the Secrets. The pod calls only the API server, so it stays out of any mesh. */}}
{{- define "parsefleet.secretsPod" -}}
labels: {sidecar.istio.io/inject: "false"}
annotations: {linkerd.io/inject: disabled}
spec:
  restartPolicy: Never
  serviceAccountName: {{ first . | quote }}
  automountServiceAccountToken: true
container:
  name: secrets
  command: [python, -m, parsefleet_jobs.kube.fill_secrets, {{ last . | toJson | quote }}]
{{- end }}
