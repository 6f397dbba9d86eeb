name: Nightly

on:
  schedule:
    - cron: "23 1 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  nightly:
    # A job for each part, as a hosted runner stops after six hours.
    strategy:
      fail-fast: false
      matrix:
        part: [tests, public, limits, keys, assessment]
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Tests take the released driver and client from the history.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/fetch
      - run: .ci/nightly ${{ matrix.part }}
