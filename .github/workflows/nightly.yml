name: Nightly
on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  package:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: git config --global --add safe.directory '*' && make test-install
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/packages/*.deb

  explore:
    needs: package
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    env:
      SHARD: ${{ matrix.shard }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: packages
      - run: apt-get update && apt-get install --yes ./quotasim_*.deb
      # Each night has worlds of its own.
      - run: quotasim explore --for 2h --seed "$GITHUB_RUN_NUMBER" --shard "$SHARD/4" --out shard
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard

  merge:
    needs: explore
    if: ${{ !cancelled() && needs.explore.result != 'skipped' }}
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    steps:
      - uses: actions/download-artifact@v5
      - run: apt-get update && apt-get install --yes ./packages/quotasim_*.deb
      - run: quotasim merge shard-* --out exploration
      - if: ${{ !cancelled() }}
        run: cat exploration/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: exploration
          path: exploration

  fuzz:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - uses: actions/cache/restore@v4
        with:
          path: build/fuzz/corpus
          key: corpus-${{ github.run_id }}
          restore-keys: corpus-
      - run: make fuzz FOR=2h
      - if: ${{ !cancelled() }}
        uses: actions/cache/save@v4
        with:
          path: build/fuzz/corpus
          key: corpus-${{ github.run_id }}
      - if: ${{ failure() }}
        uses: actions/upload-artifact@v4
        with:
          name: fuzz-inputs
          path: conformance/fuzz/inputs

  planted-bugs:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: git config --global --add safe.directory '*' && make mutants
