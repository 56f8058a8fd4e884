{{/* What a service mesh needs. Without one, none of it has any effect. */}}

{{/*
A pod's annotations, which `podAnnotations` can override. Takes whether the pod is a service's, and not a Job's.
A native sidecar starts before our container and stops after it, so a Job ends and a stopping service finishes its paid calls.
The rest is for a mesh that can inject only a classic one.
*/}}
{{- define "parsefleet.meshAnnotations" -}}
sidecar.istio.io/nativeSidecar: "true"
config.alpha.linkerd.io/proxy-enable-native-sidecar: "true"
{{- if . }}
proxy.istio.io/config: '{"holdApplicationUntilProxyStarts": true, "proxyMetadata": {"EXIT_ON_ZERO_ACTIVE_CONNECTIONS": "true"}}'
{{- else }}
proxy.istio.io/config: '{"holdApplicationUntilProxyStarts": true}'
config.linkerd.io/proxy-admin-shutdown: enabled
{{- end }}
{{- end }}

{{/* Where a Job asks Istio's and Linkerd's classic sidecars to stop. */}}
{{- define "parsefleet.sidecarStopUrls" -}}
http://127.0.0.1:15020/quitquitquit http://127.0.0.1:4191/shutdown
{{- end }}
