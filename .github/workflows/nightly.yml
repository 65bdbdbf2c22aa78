# scripts/nightly-workflow writes this file from the template that `kindlab init` uses.
# Each step is a `kindlab nightly` command, which docs/guides/nightly.md describes.
name: kindlab nightly

on:
  schedule:
    - cron: "17 3 * * *" # off the hour, when GitHub delays or drops scheduled runs
  workflow_dispatch:

permissions: {}

# One night at a time, so that two cannot each open an issue.
concurrency:
  group: kindlab-nightly-${{ github.ref }}
  cancel-in-progress: false

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      cells: ${{ steps.list.outputs.cells }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install kindlab
        run: source scripts/_venv
      - name: List the cells
        id: list
        run: .venv/bin/kindlab nightly cells

  cell:
    name: ${{ matrix.cell.label }}
    needs: plan
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    continue-on-error: ${{ matrix.cell.canary }}
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        cell: ${{ fromJSON(needs.plan.outputs.cells) }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # One cache for each Kubernetes line, since one for each cell would overflow GitHub's 10 GB.
      - uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        id: restored
        with:
          key: kindlab-${{ matrix.cell.kubernetes || matrix.cell.name }}-${{ hashFiles('**/pins.toml', '**/addon.toml', 'kindlab.*') }}
          restore-keys: kindlab-${{ matrix.cell.kubernetes || matrix.cell.name }}-${{ hashFiles('**/pins.toml', '**/addon.toml', 'kindlab.*') }}-
          path: |
            ~/.cache/kindlab/images
            ~/.cache/kindlab/layers
            ~/.cache/kindlab/sizes
      - name: Install kindlab
        run: source scripts/_venv
      - name: Run the cell
        timeout-minutes: 55 # sooner than the job, so that the report so far is uploaded
        env:
          CELL: ${{ matrix.cell.name }}
          KINDLAB_SOURCES: upstream
          # For the rate limit, when a canary asks GitHub about the newest releases.
          GITHUB_TOKEN: ${{ !matrix.cell.kubernetes && github.token || '' }}
        run: exec .venv/bin/kindlab nightly run "$CELL"
      # A key cannot be saved twice, so it names the files: a later night can add what this one lacks.
      - name: Name what was pulled
        id: pulled
        if: ${{ !cancelled() }}
        env:
          KEY: ${{ steps.restored.outputs.cache-primary-key }}
        run: |
          files=$(find ~/.cache/kindlab/{images,layers} -type f 2>/dev/null | sort | cksum | tr ' ' -)
          echo "key=$KEY-$files" >>"$GITHUB_OUTPUT"
      - uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
        if: ${{ !cancelled() && steps.pulled.outputs.key != steps.restored.outputs.cache-matched-key }}
        with:
          key: ${{ steps.pulled.outputs.key }}
          path: |
            ~/.cache/kindlab/images
            ~/.cache/kindlab/layers
            ~/.cache/kindlab/sizes
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: cell-${{ matrix.cell.name }}
          path: nightly/cells
          overwrite: true
          retention-days: 14

  conclude:
    needs: cell
    if: ${{ !cancelled() }} # a cell that failed, or never started, must reach the issue
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      actions: read # the last night's artifact
      issues: write
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install kindlab
        run: source scripts/_venv
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        continue-on-error: true # the conclusion names what is missing
        with:
          pattern: cell-*
          path: nightly/cells
          merge-multiple: true
      - name: Fetch the last night's report
        continue-on-error: true # tonight's verdicts stand without it
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: .venv/bin/kindlab nightly previous
      - name: Conclude
        run: .venv/bin/kindlab nightly conclude
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        if: ${{ !cancelled() }}
        with:
          name: nightly-report
          path: nightly/report
          overwrite: true
          retention-days: 30
      - name: Open, update or close the tracking issue
        if: >-
          !cancelled() &&
          (github.event_name == 'schedule' || github.ref_name == github.event.repository.default_branch)
        env:
          GITHUB_TOKEN: ${{ github.token }}
        run: .venv/bin/kindlab nightly issue
