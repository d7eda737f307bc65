# A daily audit, with no stored key. Save it as .github/workflows/unreplay.yml in a repository that has
# unreplay.yaml at its top, and unreplay's source in tools/unreplay, as a copy or a submodule.
#
# Set these repository variables, none of which is a secret:
#   GCP_PROJECT            the project that unreplay.yaml refers to
#   GCP_IDENTITY_PROVIDER  projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER,
#                          with an attribute condition that admits only this repository
#   GCP_SERVICE_ACCOUNT    an account with read-only roles, on which this repository has roles/iam.workloadIdentityUser
# And one secret, if a chat is to be told:
#   UNREPLAY_WEBHOOK       the URL of its incoming webhook
name: unreplay

on:
  schedule:
    - cron: "17 6 * * *" # UTC. Runs on the hour are the likeliest to be delayed.
  workflow_dispatch:

permissions: {}

# Each run goes on from the ledger of the one before.
concurrency: unreplay

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    permissions:
      contents: read
      id-token: write # For the token that Google Cloud takes in place of a key.
    env:
      GCP_PROJECT: ${{ vars.GCP_PROJECT }}
    steps:
      - uses: actions/checkout@v6
        with:
          submodules: true
          persist-credentials: false

      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache-dependency-path: tools/unreplay/go.sum

      - name: Install unreplay
        run: go install -C tools/unreplay .

      - uses: google-github-actions/auth@v3
        with:
          project_id: ${{ vars.GCP_PROJECT }}
          workload_identity_provider: ${{ vars.GCP_IDENTITY_PROVIDER }}
          service_account: ${{ vars.GCP_SERVICE_ACCOUNT }}

      # A cache cannot be changed, so each run saves its own and restores the latest. GitHub drops one that
      # is not used for 7 days; the artifact below has a copy.
      - uses: actions/cache/restore@v5
        with:
          path: unreplay-ledger.json
          key: unreplay-ledger-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: unreplay-ledger-

      # Findings fail the step, and appear as annotations and in the run's summary.
      - name: Audit
        env:
          UNREPLAY_WEBHOOK: ${{ secrets.UNREPLAY_WEBHOOK }}
        run: |
          mkdir -p reports
          unreplay audit --timeout 30m --save reports/audit.json

      # The plain cache action would save nothing after a step that failed, which is when the ledger matters most.
      - uses: actions/cache/save@v5
        if: ${{ always() && hashFiles('unreplay-ledger.json') != '' }}
        with:
          path: unreplay-ledger.json
          key: unreplay-ledger-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Write the reports
        if: ${{ !cancelled() && hashFiles('reports/audit.json') != '' }}
        run: |
          unreplay report reports/audit.json --format markdown --output reports/audit.md
          unreplay report reports/audit.json --format junit --output reports/junit.xml
          unreplay report unreplay-ledger.json --output reports/trend.md
          cp unreplay-ledger.json reports/

      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: unreplay
          path: reports/ # Not the whole workspace, where the login step leaves its credentials.
