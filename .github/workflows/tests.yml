name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    runs-on: ubuntu-24.04
    container: python:3.11-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run

  systems:
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-24.04, ubuntu-24.04-arm, windows-2025, macos-15]
        versions:
          - { python: "3.11", gymnasium: "==1.2.2" }
          - { python: "3.14", gymnasium: "" }
    runs-on: ${{ matrix.system }}
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.versions.python }}
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes haxe libegl1 libgl1 xvfb xdotool
      - if: runner.os == 'macOS'
        run: brew install haxe
      - if: runner.os == 'Windows'
        run: |
          choco install haxe --no-progress
          echo 'C:\ProgramData\chocolatey\lib\haxe' >> "$GITHUB_PATH"
      - run: pip wheel --no-deps --wheel-dir dist .
      # Wheels only, since a user may have no compiler.
      - run: >-
          pip install --only-binary :all: "$(echo dist/*.whl)[play,train,gameboy,web,test]"
          "gymnasium${{ matrix.versions.gymnasium }}" lupa
      # Ray, Chromium and stable-retro are left to the other job.
      - run: >-
          python -m pytest --numprocesses auto --dist loadfile
          --ignore tests/agents/test_cluster.py --ignore tests/web/test_pages.py
