image: {pullSecrets: [registry]}
tokens: {existingSecret: tokens, fileSecret: token-file}
database: {existingSecret: database, caSecret: database-ca}
tls: {existingSecret: tls, requireClientCertificates: true}
settings: {max_agents: 3000000, builtin_plans: false}
autoscaling: {enabled: true}
service: {type: LoadBalancer, annotations: {team: ai}}
podAnnotations: {team: ai}
nodeSelector: {kubernetes.io/os: linux}
tolerations: [{key: games, operator: Exists}]
