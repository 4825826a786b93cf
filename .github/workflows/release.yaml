name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yaml

  publish:
    needs: checks
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    # The image that the checks ran in, so that the same compiler and C library make the binaries.
    container: rust:1.95-bookworm
    permissions:
      contents: read
      packages: write
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Check that the tag is the crate's version
        run: |
          crate=$(cargo pkgid)
          [[ $GITHUB_REF_NAME == "v${crate##*[#@]}" ]] || { echo "Cargo.toml says ${crate##*[#@]}"; exit 1; }
      - run: scripts/package "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" "$GITHUB_REF_NAME"
      - name: Test this very binary, as its profile differs from the one in the checks
        run: FUNCTION_UPBOX_BIN=dist/amd64/function-upbox cargo test --locked --test server --test cli
      - name: Publish
        env:
          TOKEN: ${{ github.token }}
          DOCKER_CONFIG: /tmp/docker
        run: |
          scripts/tools skopeo
          skopeo login --authfile "$DOCKER_CONFIG/config.json" --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$TOKEN"
          scripts/publish "ghcr.io/${GITHUB_REPOSITORY_OWNER,,}" "$GITHUB_REF_NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: function-upbox-${{ github.ref_name }}
          path: dist

  command:
    needs: checks
    strategy:
      matrix:
        include:
          # A static glibc may crash in the host's own resolver modules, and roster looks up github.com.
          - {os: ubuntu-24.04, target: x86_64-unknown-linux-musl, name: linux-amd64}
          - {os: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, name: linux-arm64}
          - {os: macos-15, target: x86_64-apple-darwin, name: darwin-amd64}
          - {os: macos-15, target: aarch64-apple-darwin, name: darwin-arm64}
          - {os: windows-2025, target: x86_64-pc-windows-msvc, name: windows-amd64}
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - run: scripts/command ${{ matrix.target }} ${{ matrix.name }}
      - uses: actions/upload-artifact@v4
        with:
          name: command-${{ matrix.name }}
          path: dist/*.tar.gz

  release:
    needs: [publish, command]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: command-*
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz >SHA256SUMS
          scripts/krew "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" "$GITHUB_REF_NAME" ./*.tar.gz >upbox.yaml
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes -- *.tar.gz SHA256SUMS upbox.yaml
