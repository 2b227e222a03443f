# docs/deploy.md says how to make the token file.
name: assay

services:
  assay:
    build: ..
    image: assay
    ports: ["127.0.0.1:8080:8080"]
    environment:
      ASSAY_TOKEN_FILE: /run/secrets/tokens
      ASSAY_DATA_ROOT: /data
    secrets: [tokens]
    volumes:
      - state:/var/lib/assay
      - ${ASSAY_DATA:-../examples}:/data:ro
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    restart: unless-stopped
    stop_grace_period: 30s

volumes:
  state:

secrets:
  tokens:
    file: secrets/tokens
