{{- define "ergo.environment" -}}
{{- $name := include "ergo.name" . -}}
{{- $shared := include "ergo.shared" . -}}
{{- $host := printf "%s.%s" $name .Release.Namespace -}}
{{- $settings := deepCopy .Values.settings -}}
{{- if not $settings.http_hosts -}}
{{- $_ := set $settings "http_hosts" (list "localhost" $name $host (printf "%s.svc" $host) (printf "%s.svc.cluster.local" $host)) -}}
{{- end -}}
{{- /* These take IPv4 too. */ -}}
{{- $settings = merge $settings (dict "listen" "[::]:50051" "http" "[::]:50052") -}}
{{- if .Values.tokens.fileSecret }}{{ $_ := set $settings "token_file" "/tokens/tokens" }}{{ end -}}
{{- $_ := set $settings "shutdown_timeout" (printf "%ds" (int .Values.drain.timeoutSeconds)) -}}
{{- if $shared -}}
{{- $_ := set $settings "shutdown_delay" (printf "%ds" (int .Values.drain.delaySeconds)) -}}
{{- if .Values.database.caSecret }}{{ $_ := set $settings "database_ca" "/database/ca.crt" }}{{ end -}}
{{- end -}}
{{- if or .Values.plans.existingConfigMap .Values.plans.files }}{{ $_ := set $settings "plans" "/plans" }}{{ end -}}
{{- if .Values.tls.existingSecret -}}
{{- $_ := set $settings "tls_cert" "/tls/tls.crt" -}}
{{- $_ := set $settings "tls_key" "/tls/tls.key" -}}
{{- if .Values.tls.requireClientCertificates }}{{ $_ := set $settings "tls_client_ca" "/tls/ca.crt" }}{{ end -}}
{{- if $shared -}}
{{- $_ := set $settings "peer_name" (.Values.tls.peerName | default (printf "%s.svc" $host)) -}}
{{- if .Values.tls.privateCa }}{{ $_ := set $settings "peer_ca" "/tls/ca.crt" }}{{ end -}}
{{- end -}}
{{- end -}}

{{- range $key, $value := $settings }}
- name: ERGO_{{ upper $key }}
  {{- if kindIs "slice" $value }}
  value: {{ join "," $value | quote }}
  {{- else if kindIs "string" $value }}
  value: {{ quote $value }}
  {{- else }}
  {{- /* Quoted as it is, 2000000 would become 2e+06. */}}
  value: {{ toJson $value | quote }}
  {{- end }}
{{- end }}
{{- range list "manage" "play" "read" }}
- name: ERGO_{{ upper . }}_TOKEN
  valueFrom:
    secretKeyRef: {name: {{ $.Values.tokens.existingSecret | default $name | quote }}, key: {{ . }}, optional: true}
{{- end }}
{{- if and $shared (not $settings.advertise) }}
{{- /* Behind a database's sidecar, the server would take its address to be 127.0.0.1. */}}
- name: POD_IP
  valueFrom:
    fieldRef: {fieldPath: status.podIP}
- name: ERGO_ADVERTISE
  value: "$(POD_IP):50051"
{{- end }}
{{- if $shared }}
- name: ERGO_DATABASE_URL
  valueFrom:
    secretKeyRef: {name: {{ .Values.database.existingSecret | default $name | quote }}, key: url}
{{- end }}
{{- end -}}
