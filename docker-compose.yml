# Countersign on one host, reachable from that host alone. docs/running.md says how to use it.
name: countersign

x-countersign: &countersign
  build: .
  init: true
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://countersign_owner:${POSTGRES_PASSWORD:-countersign}@postgres/countersign
    COUNTERSIGN_SOURCE_DEFAULT: postgres://countersign_reader:${READER_PASSWORD:-reader}@postgres/countersign
    COUNTERSIGN_TEMPORAL_UI_URL: http://127.0.0.1:8233
    TEMPORAL_ADDRESS: temporal:7233
    # Agents on the host claim under this path what the worker has at /workspace.
    COUNTERSIGN_HOST_WORKSPACE: ${COUNTERSIGN_WORKSPACE:-}
    COUNTERSIGN_SURVEILLANCE_CRON: ${COUNTERSIGN_SURVEILLANCE_CRON:-}
    COUNTERSIGN_CALLER_SLOTS: ${COUNTERSIGN_CALLER_SLOTS:-}
    COUNTERSIGN_STUCK_AFTER: ${COUNTERSIGN_STUCK_AFTER:-}
    COUNTERSIGN_RETENTION: ${COUNTERSIGN_RETENTION:-}
    COUNTERSIGN_MASK_INTAKE: ${COUNTERSIGN_MASK_INTAKE:-}
    COUNTERSIGN_HTTP_ALLOW: ${COUNTERSIGN_HTTP_ALLOW:-}
    COUNTERSIGN_JUDGE: ${COUNTERSIGN_JUDGE:-}
    COUNTERSIGN_JUDGE_MODEL: ${COUNTERSIGN_JUDGE_MODEL:-}
    COUNTERSIGN_JUDGE_URL: ${COUNTERSIGN_JUDGE_URL:-}
    COUNTERSIGN_JUDGE_API_KEY: ${COUNTERSIGN_JUDGE_API_KEY:-}
    COUNTERSIGN_JUDGE_COMMAND: ${COUNTERSIGN_JUDGE_COMMAND:-}
    COUNTERSIGN_JUDGE_DAILY_TOKENS: ${COUNTERSIGN_JUDGE_DAILY_TOKENS:-}
    COUNTERSIGN_DRAFT: ${COUNTERSIGN_DRAFT:-}
    COUNTERSIGN_DRAFT_MODEL: ${COUNTERSIGN_DRAFT_MODEL:-}
    COUNTERSIGN_DRAFT_URL: ${COUNTERSIGN_DRAFT_URL:-}
    COUNTERSIGN_DRAFT_API_KEY: ${COUNTERSIGN_DRAFT_API_KEY:-}
    COUNTERSIGN_DRAFT_MAX_STEPS: ${COUNTERSIGN_DRAFT_MAX_STEPS:-}
    COUNTERSIGN_DRAFT_MAX_TOKENS: ${COUNTERSIGN_DRAFT_MAX_TOKENS:-}
    COUNTERSIGN_EMBEDDING_URL: ${COUNTERSIGN_EMBEDDING_URL:-}
    COUNTERSIGN_EMBEDDING_MODEL: ${COUNTERSIGN_EMBEDDING_MODEL:-}
    COUNTERSIGN_EMBEDDING_API_KEY: ${COUNTERSIGN_EMBEDDING_API_KEY:-}
    COUNTERSIGN_EMBEDDING_DIMENSIONS: ${COUNTERSIGN_EMBEDDING_DIMENSIONS:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}
    LANGFUSE_BASE_URL: ${LANGFUSE_BASE_URL:-}
    LANGFUSE_PUBLIC_KEY: ${LANGFUSE_PUBLIC_KEY:-}
    LANGFUSE_SECRET_KEY: ${LANGFUSE_SECRET_KEY:-}
    COUNTERSIGN_WEBHOOK_URL: ${COUNTERSIGN_WEBHOOK_URL:-}
    COUNTERSIGN_WEBHOOK_SECRET: ${COUNTERSIGN_WEBHOOK_SECRET:-}
    COUNTERSIGN_WEBHOOK_EVENTS: ${COUNTERSIGN_WEBHOOK_EVENTS:-}
    COUNTERSIGN_DASHBOARD_URL: ${COUNTERSIGN_DASHBOARD_URL:-}
    COUNTERSIGN_SLACK_WEBHOOK_URL: ${COUNTERSIGN_SLACK_WEBHOOK_URL:-}
  depends_on:
    migrate:
      condition: service_completed_successfully

x-patience: &patience
  interval: 5s
  timeout: 8s
  retries: 24

services:
  postgres:
    image: pgvector/pgvector:0.8.6-pg17
    restart: unless-stopped
    environment:
      POSTGRES_USER: countersign_owner
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-countersign}
      POSTGRES_DB: countersign
      READER_PASSWORD: ${READER_PASSWORD:-reader}
    command: [postgres, -c, max_connections=300]
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/postgres-init.sql:/docker-entrypoint-initdb.d/countersign.sql:ro
    ports:
      - 127.0.0.1:4682:5432
    healthcheck:
      <<: *patience
      # Over TCP, which is closed for as long as the init script runs.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, countersign_owner, -d, countersign]

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    environment:
      SQL_PASSWORD: ${POSTGRES_PASSWORD:-countersign}
    volumes:
      - ./deploy:/deploy:ro
    entrypoint: [sh, /deploy/temporal-schema.sh]
    depends_on:
      postgres:
        condition: service_healthy

  temporal:
    image: temporalio/server:1.31.0
    restart: unless-stopped
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: countersign_owner
      POSTGRES_PWD: ${POSTGRES_PASSWORD:-countersign}
      BIND_ON_IP: 0.0.0.0
      DYNAMIC_CONFIG_FILE_PATH: /deploy/temporal-dynamic-config.yaml
    volumes:
      - ./deploy:/deploy:ro
    ports:
      - 127.0.0.1:7233:7233
    networks: [default, runners]
    healthcheck:
      <<: *patience
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
    depends_on:
      temporal-schema:
        condition: service_completed_successfully

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./deploy:/deploy:ro
    entrypoint: [sh, /deploy/temporal-namespace.sh]
    depends_on:
      temporal:
        condition: service_healthy

  temporal-ui:
    image: temporalio/ui:2.49.1
    restart: unless-stopped
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      # The UI has no login.
      TEMPORAL_DISABLE_WRITE_ACTIONS: "true"
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      <<: *patience
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/"]
    depends_on:
      temporal:
        condition: service_healthy

  # The image runs this script only on a new volume. This brings an older one up to date.
  postgres-setup:
    image: pgvector/pgvector:0.8.6-pg17
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:-countersign}
      READER_PASSWORD: ${READER_PASSWORD:-reader}
    volumes:
      - ./deploy:/deploy:ro
    entrypoint:
      [psql, -v, ON_ERROR_STOP=1, -h, postgres, -U, countersign_owner, -d, countersign, -f, /deploy/postgres-init.sql]
    depends_on:
      postgres:
        condition: service_healthy

  migrate:
    <<: *countersign
    command: [migrate]
    restart: on-failure:5
    depends_on:
      postgres-setup:
        condition: service_completed_successfully
      temporal-namespace:
        condition: service_completed_successfully

  worker:
    <<: *countersign
    command: [worker, --workspace, /workspace]
    volumes:
      - ${COUNTERSIGN_WORKSPACE:-workspace}:/workspace:ro

  # Runs the commands of tasks with "runner: compose". Start it with: docker compose --profile commands up -d
  runner:
    profiles: [commands]
    build: .
    init: true
    restart: unless-stopped
    command: [worker, --runner, compose, --workspace, /workspace, --allow-commands]
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      COUNTERSIGN_HOST_WORKSPACE: ${COUNTERSIGN_WORKSPACE:-}
      COUNTERSIGN_SANDBOX_ALLOW: ${COUNTERSIGN_SANDBOX_ALLOW:-}
    # Docker's own profiles keep bubblewrap from making its namespaces and mounting /proc.
    security_opt: [seccomp=unconfined, apparmor=unconfined, systempaths=unconfined]
    # It has no way to the ledger, the server or the Web UI.
    networks: [runners]
    volumes:
      - ${COUNTERSIGN_WORKSPACE:-workspace}:/workspace
      # The throwaway copy of a cache cannot lie on the container's own file system.
      - /tmp
    depends_on:
      temporal-namespace:
        condition: service_completed_successfully

  server:
    <<: *countersign
    command: [serve, --host, 0.0.0.0]
    ports:
      - 127.0.0.1:4680:4680
    healthcheck:
      <<: *patience
      # This covers the worker too: /healthz fails when nothing polls the task queue.
      test: [CMD, node, -e, "fetch('http://127.0.0.1:4680/healthz').then((r) => process.exit(r.ok ? 0 : 1))"]

networks:
  runners:

volumes:
  postgres:
  workspace:
