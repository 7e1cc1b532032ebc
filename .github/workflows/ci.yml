name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 150
    defaults:
      run:
        # A login shell, which has the environment below on its path.
        shell: bash -el {0}
    env:
      CARGO_TARGET_DIR: ${{ github.workspace }}/target
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-name: wold
          create-args: ${{ runner.os == 'Linux' && 'nasm' || 'nasm ffmpeg gdal git-lfs nodejs' }}
      - run: rustup toolchain install 1.95 --profile default && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      - if: runner.os == 'Linux'
        run: .ci/run
      # These two have no graphics adapter to count on, so the tests of the Bevy crates are only built.
      - if: runner.os != 'Linux'
        run: |
          npm install --prefix scripts --no-package-lock
          cargo test --locked --workspace --exclude 'bevy_wold*' --exclude ambience --exclude outpost --exclude wold --exclude wold_bench --exclude wold_editor --exclude wold_headless --exclude wold_testkit --exclude wold_unified_features
          cargo test --locked --release --workspace --no-run
          cargo test --locked --release --workspace --test cli --test team
