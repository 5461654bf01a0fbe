# docker compose run --rm ingest token create    once, since the API needs a token
# docker compose up                              on the CPU
# docker compose --profile gpu up                with TorchServe on an NVIDIA GPU
name: cabinscope

x-role: &role
  image: cabinscope:local
  pull_policy: build
  build:
    context: .
    dockerfile: deploy/Dockerfile
  init: true
  restart: unless-stopped
  user: "10001"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  environment:
    CABINSCOPE_BUNDLE: ${CABINSCOPE_BUNDLE:-starter}
    CABINSCOPE_KEEP_VIDEO_DAYS: ${CABINSCOPE_KEEP_VIDEO_DAYS:-}
    CABINSCOPE_KEEP_EVIDENCE_DAYS: ${CABINSCOPE_KEEP_EVIDENCE_DAYS:-}
    CABINSCOPE_KEEP_SCORES_DAYS: ${CABINSCOPE_KEEP_SCORES_DAYS:-}
    CABINSCOPE_KEEP_SPEEDS_DAYS: ${CABINSCOPE_KEEP_SPEEDS_DAYS:-}
    CABINSCOPE_KEEP_TRIPS_DAYS: ${CABINSCOPE_KEEP_TRIPS_DAYS:-}
    CABINSCOPE_API_HOST: 0.0.0.0
    CABINSCOPE_ALLOW_PLAINTEXT: "true"  # The ports are published on loopback alone.
    CABINSCOPE_LISTEN_HOST: 0.0.0.0
    CABINSCOPE_REDIS_HOST: redis
    CABINSCOPE_TORCHSERVE_HOST: torchserve
  volumes:
    - home:/var/lib/cabinscope
    - cache:/var/cache/cabinscope
    - ./bundles:/bundles:ro

x-probes:
  timing: &timing {interval: 10s, timeout: 5s, start_period: 10m}
  listens: &listens "import socket, sys; socket.create_connection(('127.0.0.1', sys.argv[1]))"
  ready: &ready "import sys, urllib.request; urllib.request.urlopen(f'http://127.0.0.1:{sys.argv[1]}/ready')"

x-service: &service
  <<: *role
  depends_on:
    redis: {condition: service_healthy}

x-torchserve: &torchserve
  <<: *role
  command: [serve, torchserve]
  healthcheck: {<<: *timing, test: [CMD, python, -c, *listens, "7070"]}

services:
  redis:
    <<: *role
    command: [serve, redis]
    networks: [inside]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *listens, "6379"]}

  # TorchServe has a network of its own to reach the model hub, and publishes no port.
  torchserve:
    <<: *torchserve
    profiles: ["", cpu]
    networks: [inside, downloads]

  torchserve-gpu:
    <<: *torchserve
    profiles: [gpu]
    networks:
      inside: {aliases: [torchserve]}
      downloads: {}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  ingest:
    <<: *service
    command: [serve, ingest]
    networks: [inside, published]
    ports: ["127.0.0.1:50051:50051"]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *ready, "9461"]}

  inference:
    <<: *service
    command: [serve, inference]
    networks: [inside]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *ready, "9462"]}

  fusion:
    <<: *service
    command: [serve, fusion]
    networks: [inside]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *ready, "9463"]}

  localization:
    <<: *service
    command: [serve, localization]
    networks: [inside, published]
    ports: ["127.0.0.1:50052:50052"]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *ready, "9464"]}

  review:
    <<: *role
    command: [serve, review]
    networks: [inside, published]
    ports: ["127.0.0.1:8642:8642"]
    healthcheck: {<<: *timing, test: [CMD, python, -c, *ready, "8642"]}

  prometheus:
    image: prom/prometheus:v3.5.0
    restart: unless-stopped
    user: nobody
    cap_drop: [ALL]
    networks: [inside, published]
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./deploy/alerts.yml:/etc/prometheus/alerts.yml:ro
      - ./deploy/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - metrics:/prometheus
    healthcheck: {<<: *timing, test: [CMD, wget, --quiet, --spider, "http://127.0.0.1:9090/-/ready"]}

networks:
  inside: {internal: true}
  downloads: {}
  published: {}

volumes:
  home: {}
  cache: {}
  metrics: {}
