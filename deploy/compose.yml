# Postbag on one GPU server. docs/production.md says how to start it.
name: postbag

x-service: &service
  restart: unless-stopped
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s

x-postbag: &postbag
  <<: *service
  image: postbag:0.3.0
  # Only api builds this image: some versions of Docker fail when several services build one tag at once.
  pull_policy: never
  mem_limit: 2g

x-backend: &backend
  <<: *postbag
  env_file: [defaults.env, { path: settings.env, required: false }]
  volumes: ["adapters:/data/adapters", "originals:/data/originals", "cache:/cache"]
  depends_on:
    database: { condition: service_healthy }
    search: { condition: service_healthy }
    queue: { condition: service_healthy }

x-bot: &bot
  POSTBAG_API_URL: http://api:8080
  POSTBAG_SERVICE_TOKEN: ${POSTBAG_SERVICE_TOKEN:?}

services:
  api:
    <<: *backend
    build: { context: .., dockerfile: deploy/Dockerfile, target: postbag }
    command: [serve, api]
    environment:
      POSTBAG_SERVICE_TOKEN: ${POSTBAG_SERVICE_TOKEN:?}
      POSTBAG_METRICS_TOKEN: ${POSTBAG_METRICS_TOKEN:?}
      POSTBAG_SECRET_KEY: ${POSTBAG_SECRET_KEY:?}
    # It speaks plain HTTP, so it is offered to the host's own proxy, which adds TLS.
    ports: ["${LISTEN:-127.0.0.1:8080}:8080"]

  worker:
    <<: *backend
    command: [serve, worker]
    environment:
      POSTBAG_SECRET_KEY: ${POSTBAG_SECRET_KEY:?}
    volumes: ["adapters:/data/adapters", "originals:/data/originals", "cache:/cache", "${MAIL_FOLDER:?}:/mail:ro"]

  trainer:
    <<: *backend
    image: postbag-trainer:0.3.0
    build: { context: .., dockerfile: deploy/Dockerfile, target: trainer }
    command: [serve, trainer]
    mem_limit: 128g
    shm_size: 8g
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, device_ids: ["1", "2", "3", "4"], capabilities: [gpu] }]

  sampler:
    <<: *backend
    profiles: [samplers]
    command: [serve, sampler]

  slack:
    <<: *postbag
    profiles: [slack]
    command: [serve, slack]
    environment:
      <<: *bot
      SLACK_BOT_TOKEN: ${SLACK_BOT_TOKEN:-}
      SLACK_APP_TOKEN: ${SLACK_APP_TOKEN:-}
    mem_limit: 512m

  discord:
    <<: *postbag
    profiles: [discord]
    command: [serve, discord]
    environment:
      <<: *bot
      DISCORD_BOT_TOKEN: ${DISCORD_BOT_TOKEN:-}
      DISCORD_GUILD_ID: ${DISCORD_GUILD_ID:-}
    mem_limit: 512m

  database:
    <<: *service
    image: postgres:18.4
    user: "999:999"
    environment:
      POSTGRES_USER: postbag
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["database:/var/lib/postgresql"]
    healthcheck: { test: [CMD, pg_isready, --host, 127.0.0.1, --username, postbag], interval: 5s, start_period: 60s }
    mem_limit: 4g
    shm_size: 256m

  search:
    <<: *service
    image: postbag-search:0.3.0
    build: { context: .., dockerfile: deploy/Dockerfile, target: search }
    environment:
      MEILI_ENV: production
      MEILI_MASTER_KEY: ${MEILI_KEY:?}
      MEILI_NO_ANALYTICS: "true"
      MEILI_MAX_INDEXING_MEMORY: 1Gb
      # At INFO it logs each request.
      MEILI_LOG_LEVEL: WARN
    volumes: ["search:/meili_data"]
    mem_limit: 8g

  # Nothing is saved, because all of it can be rebuilt from the database.
  queue:
    <<: *service
    image: valkey/valkey:9.1.0
    user: "999:999"
    command:
      - sh
      - -c
      - |
        exec valkey-server - <<END
        requirepass $$QUEUE_PASSWORD
        save ""
        maxmemory-policy noeviction
        END
    environment:
      QUEUE_PASSWORD: ${QUEUE_PASSWORD:?}
    healthcheck: { test: [CMD, valkey-cli, ping], interval: 5s }
    mem_limit: 1g

  model:
    <<: *service
    image: postbag-model:0.3.0
    build: { context: .., dockerfile: deploy/Dockerfile, target: model }
    command:
      - ${POSTBAG_MODEL:-Qwen/Qwen2.5-14B-Instruct}
      - --max-model-len=8192
      - --gpu-memory-utilization=0.92
      - --generation-config=vllm
      - --enable-prefix-caching
      - --enable-lora
      - --max-lora-rank=64
      - --max-loras=4
      - --logprobs-mode=processed_logprobs
    environment:
      VLLM_API_KEY: ${MODEL_API_KEY:?}
    volumes: ["adapters:/adapters:ro", "model:/cache"]
    mem_limit: 16g
    shm_size: 2g
    deploy:
      resources:
        reservations:
          devices: [{ driver: nvidia, device_ids: ["0"], capabilities: [gpu] }]

volumes:
  adapters:
  cache:
  database:
  model:
  originals:
  search:
