# Built from deploy/Dockerfile, and pushed to your own registry.
image: ""

# A Secret whose keys become environment variables: CABINSCOPE_DATABASE_URL, CABINSCOPE_REDIS_URL,
# CABINSCOPE_STORAGE_URL, the storage's credentials, and any other setting, such as CABINSCOPE_KEEP_VIDEO_DAYS.
secret: ""

# A Secret of the type kubernetes.io/tls, for the two gRPC services and the review page.
tlsSecret: ""

# Where live cameras may be, as CIDRs. It is both Cabinscope's own limit and the network policy's.
cameraNetworks: []

# Clips that may wait in each partition of the bus; see the sizing table in docs/operations.md.
queueClips: 128

services:
  ingest:
    replicas: 2
    apiPort: 50051
    metricsPort: 9461
    resources: {requests: {cpu: 2, memory: 1Gi}, limits: {memory: 4Gi}}
  inference:
    replicas: 1
    metricsPort: 9462
    resources: {requests: {cpu: 500m, memory: 512Mi}, limits: {memory: 2Gi}}
  fusion:
    replicas: 2
    metricsPort: 9463
    resources: {requests: {cpu: 250m, memory: 256Mi}, limits: {memory: 512Mi}}
  localization:
    replicas: 2
    apiPort: 50052
    metricsPort: 9464
    resources: {requests: {cpu: 1, memory: 512Mi}, limits: {memory: 2Gi}}
  review:
    replicas: 1
    apiPort: 8642
    resources: {requests: {cpu: 1, memory: 512Mi}, limits: {memory: 2Gi}}

# TorchServe runs beside each inference replica, in the same pod, and listens on that pod's loopback alone.
torchserve:
  resources: {requests: {cpu: 2, memory: 6Gi}, limits: {memory: 16Gi, nvidia.com/gpu: 1}}
  nodeSelector: {}
  tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]

# Scales inference on its backlog. Needs KEDA.
autoscaling:
  enabled: false
  prometheus: http://prometheus.monitoring.svc:9090
  maxReplicas: 8
  clipsPerReplica: 16

networkPolicy:
  # Who may reach the gRPC services and the review page, and who may scrape. An empty list of clients means anyone.
  clients: []
  scrapers: [{namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: monitoring}}}]
  # The ports that every pod may reach: DNS, HTTPS (storage and the model hub), PostgreSQL and Redis.
  egressPorts:
    - {port: 53, protocol: UDP}
    - {port: 53}
    - {port: 443}
    - {port: 5432}
    - {port: 6379}
