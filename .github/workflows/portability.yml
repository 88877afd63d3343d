name: Portability

on:
  schedule:
    - cron: "0 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  portability:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: >-
          sudo apt-get update && sudo apt-get install -y clang libc++-dev libc++abi-dev libomp-dev
          g++-aarch64-linux-gnu g++-mingw-w64-x86-64-posix qemu-user
      - run: scripts/check_portability.sh
