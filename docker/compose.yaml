# Copy example.env to .env beside this file, fill it in, and run: docker compose up --detach
name: scalewright

x-scalewright: &scalewright
  image: scalewright
  pull_policy: never
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: [no-new-privileges:true]
  env_file: .env
  environment:
    DATABASE_URL: postgres://scalewright:${POSTGRES_PASSWORD:?Set it in .env}@postgres/scalewright
    REDIS_URL: redis://redis:6379/0
  volumes: [files:/data/files]
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *scalewright
    build: {context: .., dockerfile: docker/Dockerfile}
    command: [web, --host, 0.0.0.0]
    # For the HTTPS proxy on this machine. The site believes the X-Forwarded headers that come here.
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      start_period: 60s

  worker:
    <<: *scalewright
    command: [worker]
    healthcheck:
      test: [CMD-SHELL, 'find "$$SCALEWRIGHT_HOME/worker.alive" -mmin -1 | grep -q .']
      start_period: 60s

  scheduler:
    <<: *scalewright
    command: [scheduler]
    healthcheck:
      test: [CMD-SHELL, 'find "$$SCALEWRIGHT_HOME/scheduler.alive" -mmin -1 | grep -q .']
      start_period: 60s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: scalewright
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?Set it in .env}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, scalewright]
      interval: 5s

  redis:
    image: redis:7
    restart: unless-stopped
    # Jobs are rows in the database, so the broker has nothing to keep.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  database:
  files:
