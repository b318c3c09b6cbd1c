# One node with PostgreSQL and Redis. docs/running/containers.md says what to put in .env, forge.env and
# secrets/.
name: forge

x-service: &service
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging:
    driver: local

services:
  forge:
    <<: *service
    build: ..
    image: forge:local
    pull_policy: build
    depends_on:
      postgresql: {condition: service_healthy}
      redis: {condition: service_healthy}
    env_file:
      - {path: forge.env, required: false}
    environment:
      FORGE_URL: ${FORGE_URL:?set it to the public URL, such as https://git.example.com}
      FORGE_DATABASE_URL: postgresql://forge@postgresql/forge
      FORGE_REDIS_URL: redis://redis:6379/0
      FORGE_DRAIN_SECONDS: 300
    # Longer than the drain, so that running pushes and clones finish.
    stop_grace_period: 330s
    ports:
      - ${PUBLISH:-127.0.0.1:8000}:8000
      - ${PUBLISH_SSH:-127.0.0.1:2222}:2222
    networks: [default, storage]
    volumes:
      - data:/var/lib/forge
      - backups:/var/backups/forge
      - type: bind
        source: ./secrets
        target: /run/forge/secrets
        read_only: true
        bind: {create_host_path: false}
    # Root reads the secrets, runs Forge as user 10001 and passes signals on to it.
    user: "0"
    cap_add: [DAC_OVERRIDE, SETUID, SETGID, KILL]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    # The memory budget in docs/reference/limits.md, with every lane full.
    mem_limit: ${MEMORY:-8g}
    cpus: ${CPUS:-2}
    pids_limit: 4096
    ulimits:
      nofile: 65536

  postgresql:
    <<: *service
    image: postgres:15-bookworm
    environment:
      POSTGRES_USER: forge
      POSTGRES_PASSWORD_FILE: /run/secrets/password
    secrets: [password]
    healthcheck:
      # Over TCP, since the server that makes a new database listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=forge]
      interval: 5s
      start_period: 1m
    stop_grace_period: 60s
    networks: [storage]
    volumes:
      - database:/var/lib/postgresql/data
    shm_size: 256m
    mem_limit: 2g
    pids_limit: 512

  # It holds only wake-ups and rate counters, so nothing is saved.
  redis:
    <<: *service
    image: redis:7-bookworm
    command: [redis-server, --save, "", --maxmemory, 128mb, --maxmemory-policy, allkeys-lru]
    user: redis
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
    networks: [storage]
    read_only: true
    cap_drop: [ALL]
    mem_limit: 256m
    pids_limit: 64

  # It starts only with `--profile runner`, and reaches the site by its public URL.
  runner:
    <<: *service
    profiles: [runner]
    build: {context: .., target: runner}
    image: forge-runner:local
    pull_policy: build
    command: [--url, "${FORGE_URL}"]
    environment:
      FORGE_RUNNER_TOKEN: ${FORGE_RUNNER_TOKEN:-}
      FORGE_RUNNER_ALLOW: ${FORGE_RUNNER_ALLOW:-}
    networks: [jobs]
    volumes:
      - runner:/var/lib/forge-runner
    # slirp4netns gives each job its network through this.
    devices: [/dev/net/tun]
    # bubblewrap makes namespaces and mounts /proc, which Docker's own profiles forbid.
    security_opt:
      - no-new-privileges:true
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
    cap_drop: [ALL]
    mem_limit: ${RUNNER_MEMORY:-8g}
    pids_limit: 4096

secrets:
  password:
    file: secrets/PGPASSWORD

networks:
  storage:
    internal: true
  jobs:

volumes:
  data:
  backups:
  database:
  runner:
