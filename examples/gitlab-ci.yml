# A daily audit, with no stored key. Add it to the .gitlab-ci.yml of a project that has unreplay.yaml at its top,
# and unreplay's source in tools/unreplay, as a copy or a submodule. Then add a daily pipeline schedule.
#
# Set these CI/CD variables, none of which is a secret:
#   GCP_PROJECT            the project that unreplay.yaml refers to
#   GCP_IDENTITY_PROVIDER  projects/NUMBER/locations/global/workloadIdentityPools/POOL/providers/PROVIDER,
#                          with the default audience and an attribute condition that admits only this project
#   GCP_SERVICE_ACCOUNT    an account with read-only roles, on which this project has roles/iam.workloadIdentityUser
# And one that is masked, if a chat is to be told:
#   UNREPLAY_WEBHOOK       the URL of its incoming webhook
unreplay:
  resource_group: unreplay # Each run goes on from the ledger of the one before.
  image: golang:1.26
  timeout: 45m # The ID token lasts as long.
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule"
  id_tokens:
    GCP_ID_TOKEN:
      aud: https://iam.googleapis.com/$GCP_IDENTITY_PROVIDER
  variables:
    GIT_SUBMODULE_STRATEGY: normal
    GOOGLE_APPLICATION_CREDENTIALS: /tmp/google-credentials.json
    # Only what is inside the project's folder can be cached.
    GOCACHE: $CI_PROJECT_DIR/.go/build
    GOMODCACHE: $CI_PROJECT_DIR/.go/modules
    GOFLAGS: -modcacherw
  cache:
    - key: unreplay
      paths: [.go/]
      when: always
    # With several runners, this needs a cache that they share. The artifact below has a copy.
    - key: unreplay-ledger
      paths: [unreplay-ledger.json]
      when: always
  before_script:
    - go install -C tools/unreplay .
    - printf %s "$GCP_ID_TOKEN" >/tmp/gitlab-id-token
    - |
      cat >"$GOOGLE_APPLICATION_CREDENTIALS" <<JSON
      {
        "type": "external_account",
        "audience": "//iam.googleapis.com/$GCP_IDENTITY_PROVIDER",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": "https://sts.googleapis.com/v1/token",
        "credential_source": {"file": "/tmp/gitlab-id-token"},
        "service_account_impersonation_url": "https://iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/$GCP_SERVICE_ACCOUNT:generateAccessToken"
      }
      JSON
  script:
    - mkdir -p reports
    - unreplay audit --timeout 30m --save reports/audit.json
  # This runs after findings too, and does not change the job's result.
  after_script:
    - unreplay report reports/audit.json --format junit --output reports/junit.xml
    - unreplay report reports/audit.json --format markdown --output reports/audit.md
    - unreplay report unreplay-ledger.json --output reports/trend.md
  artifacts:
    when: always
    expire_in: 90 days
    paths: [reports/, unreplay-ledger.json]
    reports:
      junit: reports/junit.xml
