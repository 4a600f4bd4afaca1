name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # Static, so that it runs on any distribution and loads no library at start-up.
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, flags: "-C target-feature=+crt-static -C relocation-model=static" }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, flags: "-C target-feature=+crt-static -C relocation-model=static" }
          - { target: aarch64-apple-darwin, runner: macos-15, flags: "" }
          - { target: x86_64-apple-darwin, runner: macos-15-intel, flags: "" }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025, flags: "-C target-feature=+crt-static" }
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    env:
      TARGET: ${{ matrix.target }}
      RUSTFLAGS: ${{ matrix.flags }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal
          cargo +stable build --release --locked --target "$TARGET"
      - name: Check that it runs
        run: target/"$TARGET"/release/hookrules lint rules
      - name: Pack
        run: |
          mkdir dist
          cp LICENSE README.md "target/$TARGET/release"
          cd "target/$TARGET/release"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "../../../dist/hookrules-$TARGET.zip" hookrules.exe LICENSE README.md
          else
            tar -czf "../../../dist/hookrules-$TARGET.tar.gz" hookrules LICENSE README.md
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum hookrules-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes hookrules-* SHA256SUMS
