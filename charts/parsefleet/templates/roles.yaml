{{- $name := include "parsefleet.name" . }}
{{- /* A role's ServiceAccount has no rights, and no pod. To hold the role is to be allowed to ask for its token. */}}
{{- range (include "parsefleet.roles" . | fromYaml).all }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "parsefleet.metadata" (list $ "role" (dict "name" .account)) | nindent 2 }}
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "parsefleet.metadata" (list $ "role" (dict "name" .account)) | nindent 2 }}
rules:
  {{- include "parsefleet.roleRules" (list $ .role .account) | nindent 2 }}
{{- include "parsefleet.roleBinding" (list $ .account .subjects) }}
{{- end }}
{{- /* An admin who may also apply a Job's manifest, or use the command line of 0.1.0. */}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "parsefleet.metadata" (list . "submitter") | nindent 2 }}
rules:
  {{- include "parsefleet.roleRules" (list . "admin" (printf "%s-admin" $name)) | nindent 2 }}
  - apiGroups: [""]
    resources: [secrets]
    resourceNames:
      - {{ include "parsefleet.tokenSecret" . | quote }}
      {{- if .Values.tls.enabled }}
      - {{ include "parsefleet.tlsSecret" . | quote }}
      {{- end }}
    verbs: [get]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create]
{{- include "parsefleet.roleBinding" (list . (printf "%s-submitter" $name) .Values.submitters) }}
{{- /* The scorer starts and deletes Jobs for runners, reads a Job's credential from its pod, and exports their state. */}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  {{- include "parsefleet.metadata" (list . "scorer") | nindent 2 }}
rules:
  - apiGroups: [""]
    resources: [configmaps]
    resourceNames: [{{ $name }}-release]
    verbs: [get]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [get, list, create, delete]
  - apiGroups: [batch]
    resources: [cronjobs]
    verbs: [list]
{{- $scorer := dict "kind" "ServiceAccount" "name" (include "parsefleet.serviceAccountName" (list . "scorer")) }}
{{- include "parsefleet.roleBinding" (list . (printf "%s-scorer" $name) (list $scorer)) }}
