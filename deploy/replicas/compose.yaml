# Two servers behind a load balancer, with PostgreSQL and a shared volume for the uploads.
name: assay-replicas

x-assay: &assay
  extends: {file: ../compose.yaml, service: assay}
  build: !reset null
  ports: !reset []
  environment:
    ASSAY_DATABASE: postgresql://assay@postgres/assay
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    ASSAY_UPLOADS: /srv/uploads
  volumes:
    - /var/lib/assay # each server has scratch space of its own
    - uploads:/srv/uploads
  depends_on:
    postgres: {condition: service_healthy}

services:
  assay-1: *assay
  assay-2: *assay

  balancer:
    image: haproxy:lts
    ports: ["127.0.0.1:8080:8080"]
    volumes: ["./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro"]
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: assay
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, --host, localhost, --username, assay]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  database:
  uploads:

secrets:
  tokens:
    file: ../secrets/tokens
