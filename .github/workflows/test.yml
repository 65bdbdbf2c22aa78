name: Test

on:
  pull_request:

permissions: {}

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        with:
          # A pull request can read the default branch's caches, so this starts from the nightly's.
          key: kindlab-1.34-${{ hashFiles('**/pins.toml', '**/addon.toml', 'kindlab.*') }}
          restore-keys: kindlab-1.34-${{ hashFiles('**/pins.toml', '**/addon.toml', 'kindlab.*') }}-
          path: |
            ~/.cache/kindlab/images
            ~/.cache/kindlab/layers
            ~/.cache/kindlab/sizes
      - run: scripts/test
