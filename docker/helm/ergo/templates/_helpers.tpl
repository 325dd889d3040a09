{{- define "ergo.name" -}}
{{- ternary .Release.Name (printf "%s-ergo" .Release.Name) (contains "ergo" .Release.Name) -}}
{{- end -}}

{{- define "ergo.selector" -}}
app.kubernetes.io/name: ergo
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end -}}

{{- define "ergo.labels" -}}
{{ include "ergo.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{/* Empty unless the store is PostgreSQL. */}}
{{- define "ergo.shared" -}}
{{- if or .Values.database.existingSecret .Values.database.url }}true{{ end -}}
{{- end -}}

{{- define "ergo.refusals" -}}
{{- if and (not (include "ergo.shared" .)) (or (gt (int .Values.replicas) 1) .Values.autoscaling.enabled) -}}
{{- fail "several replicas cannot share the embedded store: set database.existingSecret or database.url, or keep to one replica with no autoscaling" -}}
{{- end -}}
{{- with .Values.tokens -}}
{{- if not (or .existingSecret .fileSecret .manage .play .read) -}}
{{- fail "there is no token: set tokens.existingSecret, or set tokens.manage to the output of `openssl rand -hex 32`" -}}
{{- end -}}
{{- end -}}
{{- range list "listen" "http" "data_dir" "plans" "shutdown_delay" "shutdown_timeout" "database_url" "database_ca" "tls_cert" "tls_key" "tls_client_ca" "peer_ca" "peer_name" "manage_token" "play_token" "read_token" -}}
{{- if hasKey $.Values.settings . -}}
{{- fail (printf "settings.%s is set by the chart, from its other values" .) -}}
{{- end -}}
{{- end -}}
{{- end -}}
