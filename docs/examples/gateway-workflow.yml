# Copy this to .github/workflows/quotasim.yml in your gateway's repository.
# Set the repository variable QUOTASIM_DEB to the address of a package that `make package` built.
name: Quota faults
on: pull_request
permissions:
  contents: read

jobs:
  compare:
    runs-on: ubuntu-latest
    # Any image on Debian 12 that can build and run your gateway.
    container: node:26-bookworm
    timeout-minutes: 30
    env:
      SUBJECT: conformance/subject.json
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - name: Install quotasim
        env:
          PACKAGE: ${{ vars.QUOTASIM_DEB }}
        run: |
          curl --fail --location --output /tmp/quotasim.deb "$PACKAGE"
          apt-get update && apt-get install --yes /tmp/quotasim.deb
      - name: Compare with the merge base
        env:
          TARGET: origin/${{ github.base_ref }}
        run: |
          git config --global --add safe.directory '*'
          quotasim compare --subject "$SUBJECT" --base-rev "$(git merge-base HEAD "$TARGET")" --out /tmp/quotasim
      - if: ${{ !cancelled() }}
        run: cat /tmp/quotasim/summary.md >>"$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: quotasim
          path: /tmp/quotasim
