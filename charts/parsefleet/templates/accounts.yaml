apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "parsefleet.metadata" (list . "submitter") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ include "parsefleet.name" . }}-release]
    verbs: [get]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - {{ include "parsefleet.tokenSecret" . | quote }}
      {{- if .Values.tls.enabled }}
      - {{ include "parsefleet.tlsSecret" . | quote }}
      {{- end }}
    verbs: [get]
  - apiGroups: [""]
    resources: [pods, events]
    verbs: [list]
  {{- /* A WebSocket opens with GET. From Kubernetes 1.35 it needs `create` as well. */}}
  - apiGroups: [""]
    resources: [pods/portforward]
    verbs: [get, create]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, create, delete]
{{- with .Values.submitters }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  {{- include "parsefleet.metadata" (list $ "submitter") | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "parsefleet.name" $ }}-submitter}
subjects:
  {{- toYaml . | nindent 2 }}
{{- end }}
