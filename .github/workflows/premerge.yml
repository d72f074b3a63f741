name: Premerge
on: pull_request
permissions:
  contents: read
concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  tests:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/toolchain
      - run: make test

  gate:
    runs-on: ubuntu-latest
    container: buildpack-deps:bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: ./.github/actions/toolchain
      - run: make gate
      - name: Compare the real daemons with the merge base
        if: ${{ !cancelled() }}
        env:
          TARGET: origin/${{ github.base_ref }}
        run: |
          git config --global --add safe.directory '*'
          base=$(git merge-base HEAD "$TARGET")
          status=0
          for kind in relay worker; do
            build/bin/quotasim compare "$kind" --subject "conformance/subjects/recoveryd/$kind.json" \
              --base-rev "$base" --out "build/gate/real-$kind" || status=$?
          done
          exit "$status"
      - if: ${{ !cancelled() }}
        run: cat build/proof/summary.md build/gate/*/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: reports
          path: |
            build/proof
            build/gate
