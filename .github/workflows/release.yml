# Pushing a tag such as v0.2.0 drafts a release, with `wold` for three systems and the manual as a book.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: read

defaults:
  run:
    # A login shell, which has micromamba's environment on its path.
    shell: bash -el {0}

jobs:
  program:
    strategy:
      matrix:
        include:
          # The oldest Ubuntu on offer, so that the program runs with an old glibc too.
          - { os: ubuntu-22.04, system: linux-x86_64, program: wold }
          - { os: windows-latest, system: windows-x86_64, program: wold.exe }
          - { os: macos-latest, system: macos-arm64, program: wold }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 120
    env:
      CARGO_PROFILE_RELEASE_STRIP: symbols
      # Games that `wold init` starts then depend on this very release.
      WOLD_RELEASE_URL: ${{ github.server_url }}/${{ github.repository }}
      PROGRAM: target/release/${{ matrix.program }}
      FOLDER: wold-${{ github.ref_name }}-${{ matrix.system }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: wold
          create-args: nasm
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y libasound2-dev
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --locked --release -p wold
      - name: Check that it has the tag's version, and that it can bake
        run: |
          test "$("$PROGRAM" --version)" = "wold ${GITHUB_REF_NAME#v}"
          "$PROGRAM" new trial --size 512
          "$PROGRAM" pack trial -o packed
          "$PROGRAM" check packed
      - name: Archive it
        run: |
          mkdir "$FOLDER" archives
          cp "$PROGRAM" LICENSE-APACHE LICENSE-MIT CHANGELOG.md "$FOLDER"
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "archives/$FOLDER.zip" "$FOLDER"
          else
            tar -czf "archives/$FOLDER.tar.gz" "$FOLDER"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: archives

  release:
    needs: program
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: wold
          create-args: mdbook
      - uses: actions/download-artifact@v4
        with:
          path: archives
          merge-multiple: true
      - run: |
          scripts/book mdbook manual "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$GITHUB_REF_NAME"
          zip -qr "archives/wold-$GITHUB_REF_NAME-manual.zip" manual
          gh release create "$GITHUB_REF_NAME" archives/* --draft --verify-tag --notes "CHANGELOG.md says what is new, and how to upgrade."
        env:
          GH_TOKEN: ${{ github.token }}
