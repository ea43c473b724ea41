name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
      - run: rustup toolchain install 1.95 --profile minimal --component clippy,rustfmt && rustup default 1.95
      # Ubuntu's own Chromium is a snap.
      - run: sudo ln -sf "$(command -v google-chrome)" /usr/local/bin/chromium
      - run: .ci/run
        env:
          # Pulled, as users get it. Bootstrapping would need root.
          TOOLSWEEP_BASE_IMAGE: mambaorg/micromamba:2-debian12-slim

  action:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: ./
        with:
          targets: cli/tests/released/1/approved.json
          pin: cli/tests/released/1/pin.json
          sarif: toolsweep.sarif
