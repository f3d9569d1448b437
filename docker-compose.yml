# vimstab for a lab. docs/operations.md says how to start it, scale it and back it up.
name: vimstab

x-vimstab: &vimstab
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # Any other VIMSTAB_ setting can go here.
  env_file:
    - path: .env
      required: false
  environment:
    VIMSTAB_DATABASE_URL: postgresql://vimstab@postgres:5432/vimstab
    PGPASSWORD: ${POSTGRES_PASSWORD:?set it in .env, for example to the output of openssl rand -hex 24}
    VIMSTAB_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env, to letters and digits}@redis:6379/0
  depends_on:
    migrate: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  migrate:
    <<: *vimstab
    command: [migrate]
    restart: "no"
    healthcheck: {disable: true}
    depends_on:
      postgres: {condition: service_healthy}

  api:
    <<: *vimstab
    command: [api, --host, 0.0.0.0, --port, "8000"]
    # Keys travel in a header: put a TLS proxy in front before publishing beyond this machine.
    ports: ["${PUBLISH:-127.0.0.1:8000}:8000"]

  worker:
    <<: *vimstab
    command: [worker, --workers, "${PROCESSES_PER_WORKER:-2}"]
    # It serves no HTTP. vimstab_live_workers in /metrics counts it.
    healthcheck: {disable: true}

  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?}
    volumes: ["redis:/data"]
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s

  postgres:
    image: postgres:17
    restart: unless-stopped
    command: [postgres, -c, max_connections=500]
    environment:
      POSTGRES_USER: vimstab
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, vimstab]
      interval: 5s

volumes:
  postgres:
  redis:
