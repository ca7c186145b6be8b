# See docs/operation.md. Put VOC_SECRET_KEY and POSTGRES_PASSWORD in .env, with any other settings.
name: voc

x-voc: &voc
  build: .
  image: voc
  pull_policy: never
  restart: unless-stopped
  env_file: .env
  environment:
    DATABASE_URL: postgres://voc:${POSTGRES_PASSWORD:?set it in .env, with letters and digits only}@postgres/voc
    REDIS_URL: redis://redis:6379/0
    VOC_SECRET_KEY: ${VOC_SECRET_KEY:?set it in .env}
  volumes:
    - data:/data
  depends_on:
    prepare: { condition: service_completed_successfully }
    redis: { condition: service_started }

services:
  # Migrates the database, downloads the encoder and trains the shipped models.
  prepare:
    <<: *voc
    command: voc prepare
    restart: "no"
    depends_on:
      postgres: { condition: service_healthy }
  web:
    <<: *voc
    command: granian --interface wsgi --blocking-threads 8 --no-ws --host 0.0.0.0 --port 8000 voc_site.wsgi:application
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: ["CMD", "python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8000/healthz')"]
  messages:
    <<: *voc
    command: celery --app voc_site worker --queues messages --pool solo
  jobs:
    <<: *voc
    command: celery --app voc_site worker --queues jobs --concurrency 2 --max-tasks-per-child 1
  outbox:
    <<: *voc
    command: celery --app voc_site worker --queues outbox --pool threads --concurrency 4
  beat:
    <<: *voc
    command: celery --app voc_site beat
  gpu:
    <<: *voc
    profiles: [gpu]
    command: celery --app voc_site worker --queues messages,jobs --pool solo
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, count: 1, capabilities: [gpu] }]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: voc
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "voc"]
      interval: 2s
      retries: 30
  # It carries only wake-ups, so it needs no disk.
  redis:
    image: redis:7
    restart: unless-stopped
    command: ["redis-server", "--save", ""]

volumes:
  data:
  postgres:
