# Builds and tests the binary and the wheel on each platform. A version tag also drafts a release with them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: 1.95.0
  MACOSX_DEPLOYMENT_TARGET: "11.0"

jobs:
  build:
    name: ${{ matrix.name }}
    runs-on: ${{ matrix.runner }}
    # An old glibc, so that what is built there runs on older distributions too.
    container: ${{ matrix.container }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        include:
          - { name: linux-x86_64, runner: ubuntu-24.04, container: quay.io/pypa/manylinux_2_28_x86_64 }
          - { name: linux-arm64, runner: ubuntu-24.04-arm, container: quay.io/pypa/manylinux_2_28_aarch64 }
          - { name: macos-arm64, runner: macos-15 }
          - { name: macos-x86_64, runner: macos-15-intel }
          - { name: windows-x86_64, runner: windows-2025 }
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Take the container's Python, and install rustup
        if: matrix.container
        run: |
          curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --default-toolchain none
          printf '%s\n' "$HOME/.cargo/bin" /opt/python/cp311-cp311/bin >> "$GITHUB_PATH"
      - uses: actions/setup-python@v6
        if: ${{ !matrix.container }}
        with:
          python-version: "3.11"
      - name: Install Rust
        run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal

      - name: Test the library and the command
        run: cargo test --release --locked --no-fail-fast
      - name: Build the wheel
        run: python -m pip wheel --no-deps --wheel-dir dist --config-settings 'build-args=--compatibility pypi' ./bindings/python
      - name: Test the wheel
        run: python bindings/python/check.py dist

      - name: Pack the binary
        env:
          NAME: ibid-${{ matrix.name }}
          PROGRAM: ${{ runner.os == 'Windows' && 'ibid.exe' || 'ibid' }}
          FORMAT: ${{ runner.os == 'Windows' && 'zip' || 'gztar' }}
        run: |
          mkdir "$NAME"
          cp "target/release/$PROGRAM" README.md LICENSE-* "$NAME"
          "$NAME/$PROGRAM" demo
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:])' "dist/$NAME" "$FORMAT" . "$NAME"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.name }}
          path: dist/*
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          test -f "$(find . -name "ibid_memory-${GITHUB_REF_NAME#v}-*.whl" -print -quit)"
          sha256sum ibid* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ibid* SHA256SUMS
