image:
  # Build docker/Dockerfile, and push it to where the cluster can pull it.
  repository: ergo
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# More than one needs a database.
replicas: 1

# At least one token is needed. Each may be several, with commas between.
tokens:
  # A Secret with any of the keys manage, play and read, in place of the values below.
  existingSecret: ""
  manage: ""
  play: ""
  read: ""
  # A Secret whose key tokens is a token file. Those can have limits, and a change needs no restart.
  fileSecret: ""

# With neither a Secret nor a URL, the server keeps its worlds in a volume.
database:
  # A Secret with the key url.
  existingSecret: ""
  url: ""
  # A Secret with the key ca.crt, for a database whose certificate no public authority signed.
  caSecret: ""

# The volume, used only without a database.
persistence:
  existingClaim: ""
  size: 5Gi
  # Empty means the cluster's default.
  storageClass: ""

tls:
  # A Secret with the keys tls.crt and tls.key. It turns TLS on.
  existingSecret: ""
  # A name in the certificate, which replicas expect of one another. Empty means SERVICE.NAMESPACE.svc.
  peerName: ""
  # Replicas trust the Secret's ca.crt. Turn this off for a certificate from a public authority.
  privateCa: true
  # Clients must show a certificate signed by the Secret's ca.crt.
  requireClientCertificates: false

# A change to these reaches running servers, with no restart.
plans:
  existingConfigMap: ""
  # File names, each with its text.
  files: {}

# Any setting of docs/settings.md that the chart does not set itself.
settings:
  log_format: json
  # Keep this well under the memory limit: messages and checkpoints in flight need room too.
  max_memory_bytes: 1GiB

# The pod's grace period is worked out from these.
drain:
  # How long a replica goes on serving while Services stop sending to it. Used only with a database.
  delaySeconds: 5
  timeoutSeconds: 20

resources:
  requests:
    cpu: "1"
    memory: 2Gi
  # No limit on cpu: a throttled server stalls every world's tick.
  limits:
    memory: 2Gi

service:
  type: ClusterIP
  annotations: {}
  grpcPort: 50051
  httpPort: 50052

# Used only with a database.
disruptionBudget:
  enabled: true
  maxUnavailable: 1

# Needs a database. It takes the place of replicas.
autoscaling:
  enabled: false
  minReplicas: 2
  maxReplicas: 10
  cpuPercent: 60

podAnnotations: {}
nodeSelector: {}
tolerations: []
affinity: {}
