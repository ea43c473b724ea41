# toolsweep itself, for compose.yaml. The image that packages run in is another, which toolsweep builds.
FROM rust:1.95-bookworm AS build
COPY . /source
RUN cargo install --locked --path /source/cli --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/*
COPY --from=build /usr/local/bin/toolsweep /usr/local/bin/
COPY deploy/nightly /usr/local/bin/
