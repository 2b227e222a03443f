ARG BASE=debian:bookworm-slim

FROM ${BASE} AS duckdb
RUN apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends npm ca-certificates
COPY deploy/install-duckdb.sh /
RUN /install-duckdb.sh /opt/duckdb

FROM ${BASE} AS build
WORKDIR /src
COPY deploy/install-packages.sh deploy/
RUN deploy/install-packages.sh && apt-get install -y -qq --no-install-recommends file
COPY . .
COPY --from=duckdb /opt/duckdb/lib/assay build/lib/assay
RUN cmake -S . -B build && cmake --build build --parallel "$(nproc)" --target package

FROM ${BASE}
COPY --from=build /src/build/assay_*.deb /tmp/
# The user comes first, so that its number is fixed for volumes and Kubernetes.
RUN groupadd --gid 10001 assay && \
    useradd --uid 10001 --gid assay --home-dir /var/lib/assay --shell /usr/sbin/nologin assay && \
    install -d -o assay -g assay -m 0700 /var/lib/assay /srv/uploads && \
    apt-get update -qq && \
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        /tmp/assay_*.deb && \
    apt-get clean && rm -rf /var/lib/apt/lists/* /tmp/assay_*.deb

# Beyond loopback the server starts only with tokens: set ASSAY_TOKEN_FILE.
ENV ASSAY_LISTEN=0.0.0.0:8080 ASSAY_STATE=/var/lib/assay
USER 10001:10001
WORKDIR /var/lib/assay
VOLUME /var/lib/assay
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s CMD ["assay", "health"]
ENTRYPOINT ["assay"]
CMD ["serve"]
