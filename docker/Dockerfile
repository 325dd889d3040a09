# From the repository's root: docker build -f docker/Dockerfile -t ergo .
ARG RUST_IMAGE=rust:1.95-bookworm

# The manifests with an empty program for each target, which an edit to the sources does not change.
FROM ${RUST_IMAGE} AS outline
COPY . /src
RUN cd /src \
 && find . -type f ! -name Cargo.toml ! -name Cargo.lock ! -name lib.rs \
      ! -name main.rs ! -name build.rs ! -path './benches/*.rs' ! -path './examples/*.rs' -delete \
 && find . -type d -empty -delete \
 && echo '#![allow(warnings)] fn main() {}' | tee $(find . -name '*.rs')

FROM ${RUST_IMAGE} AS dependencies
WORKDIR /src
# Naming the target below keeps this flag from procedural macros, which cannot be static.
ENV RUSTFLAGS="-C target-feature=+crt-static"
# Symbols would add megabytes, and a panic names its file and line without them.
ENV CARGO_PROFILE_RELEASE_STRIP=symbols
COPY --from=outline /src .
RUN cargo build --release --locked --bin ergo --target "$(rustc --print host-tuple)"

FROM dependencies AS build
COPY . .
# Cargo goes by modification times, and the real sources may be older than the empty ones.
RUN find . -path ./target -prune -o -name '*.rs' -exec touch {} + \
 && cargo build --release --locked --bin ergo --target "$(rustc --print host-tuple)" \
 && install -D target/*/release/ergo /out/root/usr/local/bin/ergo \
 && install -D -m 644 /etc/ssl/certs/ca-certificates.crt /out/root/etc/ssl/certs/ca-certificates.crt \
 && install -d -m 1777 /out/root/tmp \
 && mkdir /out/data

FROM scratch
COPY --from=build /out/root /
# A new volume takes its owner from this folder.
COPY --from=build --chown=65532:65532 /out/data /data
USER 65532:65532
ENV PATH=/usr/local/bin \
    ERGO_LISTEN=0.0.0.0:50051 \
    ERGO_HTTP=0.0.0.0:50052 \
    ERGO_DATA_DIR=/data
VOLUME /data
EXPOSE 50051 50052
HEALTHCHECK --interval=5s --timeout=6s --start-period=30s CMD ["ergo", "health"]
ENTRYPOINT ["ergo"]
CMD ["serve"]
