# PostgreSQL, a nightly sweep and its workers. docs/guides/workers.md says how to run it.

x-toolsweep: &toolsweep
  image: toolsweep
  pull_policy: never
  init: true
  restart: unless-stopped
  depends_on:
    postgres:
      condition: service_healthy

x-environment: &environment
  TOOLSWEEP_QUEUE: postgres://toolsweep:${QUEUE_PASSWORD:?put QUEUE_PASSWORD in .env}@postgres/toolsweep
  TOOLSWEEP_LOG_FORMAT: json

services:
  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: toolsweep
      POSTGRES_PASSWORD: ${QUEUE_PASSWORD}
    volumes:
      - queue:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=toolsweep]
      interval: 5s

  sweep:
    <<: *toolsweep
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    command: nightly toolsweep sweep --data /data ${SWEEP_ARGS:---starter}
    environment:
      <<: *environment
      NIGHTLY_AT: ${NIGHTLY_AT:-02:00}
      TOOLSWEEP_WEBHOOK: ${WEBHOOK:-}
    volumes:
      - ${DATA:-./toolsweep-data}:/data
      # To ask the runtime image's npm and pip for their registries.
      - /var/run/docker.sock:/var/run/docker.sock

  worker:
    <<: *toolsweep
    command: toolsweep worker --jobs ${JOBS:-2} --metrics 0.0.0.0:9464
    environment: *environment
    volumes:
      - /var/run/docker.sock:/var/run/docker.sock
    # Time to finish the jobs in hand.
    stop_grace_period: 15m
    deploy:
      replicas: ${WORKERS:-2}

volumes:
  queue:
