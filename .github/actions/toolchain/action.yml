name: Toolchain
description: Installs GCC 16, CMake 4.4 and Node.js 26 in a Debian 12 container
runs:
  using: composite
  steps:
    - uses: mamba-org/setup-micromamba@v2
      with:
        init-shell: none
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/../../../.ci/toolchain"'
