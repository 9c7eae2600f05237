name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: "24", cache: npm }
      - run: npm ci
      - run: npm run format:check
      - run: npm run lint
      - run: npm run typecheck
      # The runner's own Bicep is on the PATH.
      - run: node scripts/check-bicep.js
      - run: npm run test:manual
      - run: node scripts/check-install.js

  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22", "24"]
    services:
      sql:
        image: mcr.microsoft.com/mssql/server:2022-latest
        env:
          ACCEPT_EULA: "Y"
          # The server lasts for one job, and listens on the runner's loopback only.
          MSSQL_SA_PASSWORD: Scratch-${{ github.run_id }}
          SQLCMDPASSWORD: Scratch-${{ github.run_id }}
        ports: ["127.0.0.1:1433:1433"]
        options: >-
          --health-cmd "/opt/mssql-tools18/bin/sqlcmd -C -U sa -b -Q 'SELECT 1'"
          --health-interval 5s --health-retries 24
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: "${{ matrix.node }}", cache: npm }
      - run: npm ci
      - name: Create the database
        run: docker exec "$SERVER" /opt/mssql-tools18/bin/sqlcmd -C -U sa -b -Q "CREATE DATABASE scratch"
        env:
          SERVER: ${{ job.services.sql.id }}
      - run: npm test
        env:
          MILLRACE_BLOBS: "2000"
          MILLRACE_TEST_SQL: Server=127.0.0.1;Database=scratch;User ID=sa;Password=Scratch-${{ github.run_id }};TrustServerCertificate=True

  windows:
    runs-on: windows-latest
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        node: ["20.19", "22", "24"]
    steps:
      # Tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with: { node-version: "${{ matrix.node }}", cache: npm }
      - run: npm ci
      - run: npm test
