# docker buildx build --platform linux/amd64,linux/arm64 .
# The build stage runs on the builder's own architecture and cross-compiles, so it needs no emulation.
FROM --platform=$BUILDPLATFORM docker.io/library/rust:1.95-bookworm AS build
ARG TARGETARCH
WORKDIR /src
COPY scripts/tools scripts/
RUN scripts/tools "rust-$TARGETARCH" rust-profdata
COPY . .
RUN DIST=/dist scripts/build "$TARGETARCH"

# scripts/package makes the same image without a builder, and a test compares the two.
FROM scratch
ARG TARGETARCH
COPY --from=build /dist/$TARGETARCH/function-upbox /function-upbox
USER 2000:2000
EXPOSE 8080 9443
ENTRYPOINT ["/function-upbox"]
