{{- define "parsefleet.minioPod" -}}
{{- if not .Values.minio.serviceAccount }}
{{- /* It needs no account, and a new one would restart the store at an upgrade. */}}
spec: {serviceAccountName: null}
{{- end }}
container:
  name: minio
  args: [server, "--address=:9000", --certs-dir=/tmp/certs, /data/store]
  env:
    - {name: HOME, value: /tmp}
    - {name: MINIO_UPDATE, value: "off"}
    - {name: MINIO_BROWSER, value: "off"}
    {{- range $variable, $key := dict "USER" .Values.s3.accessKeyName "PASSWORD" .Values.s3.secretKeyName }}
    - name: MINIO_ROOT_{{ $variable }}
      valueFrom:
        secretKeyRef: {name: {{ include "parsefleet.storeSecret" $ | quote }}, key: {{ quote $key }}}
    {{- end }}
  ports:
    - {name: s3, containerPort: 9000}
  readinessProbe:
    httpGet: {path: /minio/health/cluster, port: s3}
    periodSeconds: 2
    timeoutSeconds: 5
    failureThreshold: 15
  volumeMounts:
    - {name: data, mountPath: /data}
{{- end }}

{{- if .Values.minio.enabled }}
{{- $it := list . "minio" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  serviceName: {{ include "parsefleet.name" . }}-minio
  {{- /* Else a pod with a wrong image would never be replaced. */}}
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "parsefleet.selector" $it | nindent 6 }}
  template:
    {{- include "parsefleet.pod" (append $it (include "parsefleet.minioPod" . | fromYaml)) | nindent 4 }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.minio.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.minio.size }}}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "parsefleet.metadata" $it | nindent 2 }}
spec:
  selector:
    {{- include "parsefleet.selector" $it | nindent 4 }}
  ports:
    - {name: s3, port: 9000, appProtocol: tcp}
{{- end }}
