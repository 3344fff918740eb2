# `ibid serve`, with its stores under /data and its models under /models. docs/operating.md has the steps.

FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry \
    --mount=type=cache,target=/src/target \
    cargo build --release --locked --bin ibid && cp target/release/ibid /ibid

FROM debian:bookworm-slim
# Debian removes a package's old versions, so a pinned one would soon stop the build.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates curl tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --no-create-home --no-log-init --home-dir /data ibid \
    && install -d -o ibid -g ibid -m 700 /data /models
COPY --from=build /ibid /usr/local/bin/ibid
USER 10001
ENV IBID_HOME=/data HF_HOME=/models IBID_LOG_FORMAT=json
VOLUME ["/data", "/models"]
EXPOSE 4243
HEALTHCHECK CMD ["curl", "--fail", "--silent", "--noproxy", "*", "http://127.0.0.1:4243/ready"]
ENTRYPOINT ["ibid"]
CMD ["serve", "--bind", "0.0.0.0:4243"]
