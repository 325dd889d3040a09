# Replicas that share PostgreSQL, behind HAProxy. See docs/deployment.md.
name: ergo-cluster

x-confined: &confined
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  ergo:
    <<: *confined
    image: ${ERGO_IMAGE:-ergo:local}
    build:
      context: ..
      dockerfile: docker/Dockerfile
    deploy:
      replicas: ${REPLICAS:-3}
    environment:
      ERGO_DATABASE_URL: postgres://ergo:${POSTGRES_PASSWORD}@postgres/ergo
      ERGO_MANAGE_TOKEN: ${ERGO_MANAGE_TOKEN:?set it to the output of openssl rand -hex 32}
      ERGO_PLAY_TOKEN:
      ERGO_READ_TOKEN:
      ERGO_HTTP_HOSTS:
      # Long enough for HAProxy to see /readyz fail, so that no world moves to a replica that is leaving.
      ERGO_SHUTDOWN_DELAY: 1s
    healthcheck:
      interval: 2s
    depends_on:
      postgres:
        condition: service_healthy
    networks: [inside]
    restart: unless-stopped
    # Above shutdown_delay plus shutdown_timeout, which is 8s.
    stop_grace_period: 12s

  postgres:
    image: ${POSTGRES_IMAGE:-postgres:17}
    environment:
      POSTGRES_USER: ergo
      POSTGRES_DB: ergo
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to the output of openssl rand -hex 32}
    # Each replica may open database_pool connections, which is 8, and HAProxy has room for 16 replicas.
    command: [postgres, -c, max_connections=150]
    # Its fast shutdown, which does not wait for the replicas to hang up.
    stop_signal: SIGINT
    healthcheck:
      # Over TCP, since the server that sets up a new volume listens only on a socket file.
      test: [CMD, pg_isready, -q, -h, 127.0.0.1, -U, ergo]
      interval: 2s
      start_period: 60s
    volumes:
      - postgres:/var/lib/postgresql/data
    networks: [inside]
    restart: unless-stopped

  balancer:
    <<: *confined
    image: ${HAPROXY_IMAGE:-haproxy:3.2}
    ports:
      - ${PUBLISH_ADDRESS:-127.0.0.1}:${GRPC_PORT:-50051}:50051
      - ${PUBLISH_ADDRESS:-127.0.0.1}:${HTTP_PORT:-50052}:50052
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
    depends_on:
      ergo:
        condition: service_healthy
    networks: [inside, outside]
    restart: unless-stopped

  prometheus:
    profiles: [monitoring]
    image: ${PROMETHEUS_IMAGE:-prom/prometheus:v3.5.0}
    ports:
      # It asks for no password, so it stays on this machine.
      - 127.0.0.1:${PROMETHEUS_PORT:-9090}:9090
    volumes:
      - ./monitoring/prometheus.yml:/etc/prometheus/prometheus.yml:ro
      - ./monitoring/alerts.yml:/etc/prometheus/alerts.yml:ro
      - prometheus:/prometheus
    secrets: [read_token]
    networks: [inside, outside]
    restart: unless-stopped

  load:
    <<: *confined
    profiles: [load]
    image: ${ERGO_IMAGE:-ergo:local}
    entrypoint: [ergo, load, --server, "balancer:50051"]
    command: [--worlds, "20", --agents, "1000", --duration, 30s]
    environment:
      ERGO_TOKEN: ${ERGO_MANAGE_TOKEN}
    healthcheck:
      disable: true
    tmpfs: [/tmp]
    depends_on: [balancer]
    networks: [inside]

secrets:
  read_token:
    environment: ERGO_READ_TOKEN

networks:
  inside:
    internal: true
  outside:

volumes:
  postgres:
  prometheus:
