# TASSA on one machine. docs/operating.md says what goes into the file .env beside this one.
name: tassa

x-platform: &platform
  image: tassa
  pull_policy: never
  env_file: .env
  environment:
    TASSA_SECRET_KEY: ${TASSA_SECRET_KEY:?make one with openssl rand -hex 32}
    TASSA_PUBLIC_URL: ${TASSA_PUBLIC_URL:-http://localhost:8000}
    DATABASE_URL: postgres://tassa:${POSTGRES_PASSWORD:?make one with openssl rand -hex 32}@postgres/tassa
    REDIS_URL: redis://redis:6379/0
  volumes: [data:/data]
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: [no-new-privileges]
  restart: unless-stopped
  stop_grace_period: 35s
  depends_on:
    upgrade: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  upgrade:
    <<: *platform
    build: {context: .., dockerfile: infra/Dockerfile}
    pull_policy: build
    command: [upgrade]
    restart: "no"
    depends_on:
      postgres: {condition: service_healthy}

  web:
    <<: *platform
    command: [runweb, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 30s

  worker:
    <<: *platform
    command: [rundramatiq, --threads, "2"]
    deploy: {replicas: 2}

  scheduler:
    <<: *platform
    command: [runscheduler]

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: tassa
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    command: [postgres, -c, max_connections=300]
    volumes: [postgres:/var/lib/postgresql/data]
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's first, temporary server already answers on the socket.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, tassa]
      interval: 3s
      retries: 20

  redis:
    image: redis:7
    command: [redis-server, --save, ""]
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 3s

volumes:
  data:
  postgres:
