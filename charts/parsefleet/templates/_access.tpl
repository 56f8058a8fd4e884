{{/* Only tokens that were asked for with this audience prove a role or a Job, and they are good for nothing else. */}}
{{- define "parsefleet.audience" -}}parsefleet:{{ include "parsefleet.fleet" . }}{{- end }}

{{/* Under `all`, each role and each team's runners: its name, its ServiceAccount and Role, and its subjects. */}}
{{- define "parsefleet.roles" -}}
{{- $name := include "parsefleet.name" . -}}
all:
{{- range $role := list "viewer" "reviewer" "analyst" "runner" "admin" }}
  - {{ dict "role" $role "account" (printf "%s-%s" $name $role) "subjects" (get ($.Values.roles | default dict) $role) | toJson }}
{{- end }}
{{- range $team, $own := .Values.teams }}
  - {{ dict "role" "runner" "team" $team "account" (printf "%s-runner-%s" $name $team) "subjects" ($own).runners | toJson }}
{{- end }}
{{- end }}

{{/* The rules of a role's Role. Takes the root, the role, and its ServiceAccount. */}}
{{- define "parsefleet.roleRules" -}}
{{- $root := first . }}{{ $role := index . 1 -}}
- apiGroups: [""]
  resources: [serviceaccounts/token]
  resourceNames: [{{ last . | quote }}]
  verbs: [create]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ include "parsefleet.name" $root }}-release]
  verbs: [get]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list]
{{- /* A WebSocket opens with GET. From Kubernetes 1.35 it needs `create` as well. */}}
- apiGroups: [""]
  resources: [pods/portforward]
  verbs: [get, create]
{{- /* These say why a run is stuck. They also name its dataset and quote its errors, which a viewer may not see. */}}
{{- if not (has $role (list "viewer" "reviewer")) }}
- apiGroups: [""]
  resources: [pods, events]
  verbs: [list]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get{{ if eq $role "admin" }}, delete{{ end }}]
{{- end }}
{{- end }}

{{/* Binds the Role of this name, if there are subjects. Takes the root, the name and the subjects. */}}
{{- define "parsefleet.roleBinding" -}}
{{- $root := first . }}{{ $name := index . 1 }}
{{- with last . }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "parsefleet.metadata" (list $root "role" (dict "name" $name)) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ quote $name }}}
subjects:
  {{- range . }}
  - {{ merge dict . (ternary (dict "namespace" $root.Release.Namespace) dict (eq .kind "ServiceAccount")) | toJson }}
  {{- end }}
{{- end }}
{{- end }}
