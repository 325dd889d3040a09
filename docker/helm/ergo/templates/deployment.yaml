{{- include "ergo.refusals" . -}}
{{- $name := include "ergo.name" . -}}
{{- $shared := include "ergo.shared" . -}}
{{- $plans := or .Values.plans.existingConfigMap .Values.plans.files -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "ergo.labels" . | nindent 4 }}
spec:
  {{- if not .Values.autoscaling.enabled }}
  replicas: {{ int .Values.replicas }}
  {{- end }}
  strategy:
    {{- if $shared }}
    type: RollingUpdate
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
    {{- else }}
    # Only one process can have the embedded store open.
    type: Recreate
    {{- end }}
  selector:
    matchLabels: {{- include "ergo.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "ergo.labels" . | nindent 8 }}
      annotations:
        # Servers read their variables once, so a change must replace them.
        checksum/secret: {{ list .Values.tokens .Values.database | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      terminationGracePeriodSeconds: {{ add (ternary .Values.drain.delaySeconds 0 (eq $shared "true")) .Values.drain.timeoutSeconds 5 }}
      automountServiceAccountToken: false
      # Or a Service named ergo would set variables that look like settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: ergo
          image: "{{ .Values.image.repository }}:{{ .Values.image.tag | default .Chart.AppVersion }}"
          imagePullPolicy: {{ .Values.image.pullPolicy }}
          env: {{- include "ergo.environment" . | trim | nindent 12 }}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 50052}
          # These answer in plain HTTP, even with TLS on.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          resources: {{- toYaml .Values.resources | nindent 12 }}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: data, mountPath: /data}
            {{- if $plans }}
            - {name: plans, mountPath: /plans, readOnly: true}
            {{- end }}
            {{- if .Values.tls.existingSecret }}
            - {name: tls, mountPath: /tls, readOnly: true}
            {{- end }}
            {{- if .Values.tokens.fileSecret }}
            - {name: tokens, mountPath: /tokens, readOnly: true}
            {{- end }}
            {{- if .Values.database.caSecret }}
            - {name: database, mountPath: /database, readOnly: true}
            {{- end }}
      volumes:
        - name: data
          {{- if $shared }}
          emptyDir: {}
          {{- else }}
          persistentVolumeClaim: {claimName: {{ .Values.persistence.existingClaim | default $name | quote }}}
          {{- end }}
        {{- if $plans }}
        - name: plans
          configMap: {name: {{ .Values.plans.existingConfigMap | default $name | quote }}}
        {{- end }}
        {{- with .Values.tls.existingSecret }}
        - name: tls
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.tokens.fileSecret }}
        - name: tokens
          secret: {secretName: {{ quote . }}}
        {{- end }}
        {{- with .Values.database.caSecret }}
        - name: database
          secret: {secretName: {{ quote . }}}
        {{- end }}
      {{- if $shared }}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "ergo.selector" . | nindent 14 }}
      {{- end }}
      {{- with .Values.image.pullSecrets }}
      imagePullSecrets:
        {{- range . }}
        - name: {{ quote . }}
        {{- end }}
      {{- end }}
      {{- range $key, $value := pick .Values "nodeSelector" "tolerations" "affinity" }}
      {{- with $value }}
      {{ $key }}: {{- toYaml . | nindent 8 }}
      {{- end }}
      {{- end }}
