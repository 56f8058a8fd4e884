apiVersion: batch/v1
kind: Job
metadata:
  {{- $hook := dict "helm.sh/hook" "test" "helm.sh/hook-delete-policy" "before-hook-creation" }}
  {{- include "parsefleet.metadata" (list . "demo" (dict "annotations" $hook)) | nindent 2 }}
spec:
  {{- $spec := include "parsefleet.job" (list . "run" (list "demo" "--run-id=demo-$(PARSEFLEET_LAUNCH_ID)")) | fromYaml }}
  {{- mergeOverwrite $spec (dict "backoffLimit" 0 "activeDeadlineSeconds" 600) | toYaml | nindent 2 }}
