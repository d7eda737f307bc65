version: "2"

run:
  build-tags: [heavy, live, install]

linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - gocritic
    - gocyclo
    - lll
    - misspell
    - nilerr
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # Nothing can be done about a failed write to standard error.
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        # By the time these close, what was read is read and what was committed is durable.
        # A file that is written has its Close checked in the code.
        - (*os.File).Close
        - (*database/sql.DB).Close
        - (*database/sql.Rows).Close
        - (*github.com/unreplay/unreplay/internal/engine/duckdb.Session).Close
        - (github.com/unreplay/unreplay/internal/engine.Reader).Close
        - (github.com/unreplay/unreplay/internal/engine/bigquery.connection).Close
        - (*github.com/unreplay/unreplay/internal/engine/postgres.session).Close
        - (*github.com/unreplay/unreplay/internal/engine/clickhouse.session).Close
        - (github.com/ClickHouse/clickhouse-go/v2/lib/driver.Rows).Close
    lll:
      line-length: 140
    gocyclo:
      min-complexity: 25
    depguard:
      rules:
        audit:
          list-mode: strict
          files: ["**/audit/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/unreplay/unreplay/internal/convention
            - github.com/unreplay/unreplay/internal/ui/words
        dedupe:
          list-mode: strict
          files: ["**/dedupe/*.go", "!$test"]
          allow:
            - $gostd
            - github.com/unreplay/unreplay/audit
        queries:
          list-mode: strict
          files: ["**/queries/*.go"]
          allow:
            - $gostd
        # The importable packages and all that they import build without cgo or a cloud client.
        pure:
          list-mode: lax
          files: ["**/audit/*.go", "**/dedupe/*.go", "**/report/*.go", "**/internal/fileio/canonjson/*.go", "**/internal/convention/*.go", "**/internal/ui/chart/*.go", "**/internal/ui/layout/*.go", "**/internal/ui/outcome/*.go", "**/internal/repair/planfile/*.go", "**/internal/config/tolerance/*.go", "**/internal/ui/tally/*.go", "**/internal/ui/words/*.go", "**/internal/prevent/advice/*.go", "!$test"]
          allow:
            - github.com/unreplay/unreplay/internal/fileio/canonjson
            - github.com/unreplay/unreplay/internal/convention
            - github.com/unreplay/unreplay/internal/ui/chart
            - github.com/unreplay/unreplay/internal/ui/layout
            - github.com/unreplay/unreplay/internal/ui/tally
            - github.com/unreplay/unreplay/internal/repair/planfile
            - github.com/unreplay/unreplay/internal/config/tolerance
            - github.com/unreplay/unreplay/internal/prevent/advice
            - github.com/unreplay/unreplay/internal/ui/words
          deny:
            - {pkg: github.com/unreplay/unreplay/internal, desc: "these packages work on values, with no I/O"}
            - {pkg: os, desc: "these packages work on values, with no I/O"}
            - {pkg: net/http, desc: "these packages work on values, with no I/O"}
            - {pkg: google.golang.org, desc: "these packages work on values, with no I/O"}
        sql:
          list-mode: lax
          files: ["**/internal/sqlgen/*.go", "!$test"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/engine, desc: "sqlgen only builds text"}
            - {pkg: github.com/unreplay/unreplay/internal/history, desc: "sqlgen only builds text"}
            - {pkg: github.com/unreplay/unreplay/report, desc: "sqlgen only builds text"}
        templates:
          list-mode: lax
          files: ["!$test", "!**/internal/sqlgen/*.go"]
          deny:
            - {pkg: github.com/unreplay/unreplay/queries, desc: "only sqlgen assembles SQL"}
        engines:
          list-mode: lax
          files: ["**/internal/engine/**", "!$test", "!**/enginetest/*.go"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/collect, desc: "an engine knows only its contract"}
            - {pkg: github.com/unreplay/unreplay/internal/repair, desc: "an engine knows only its contract"}
            - {pkg: github.com/unreplay/unreplay/internal/history, desc: "an engine knows only its contract"}
            - {pkg: github.com/unreplay/unreplay/internal/config, desc: "an engine knows only its contract"}
            - {pkg: github.com/unreplay/unreplay/report, desc: "an engine knows only its contract"}
        work:
          list-mode: lax
          files: ["**/internal/collect/*.go", "**/internal/repair/*.go", "**/internal/downstream/*.go", "**/internal/prevent/*.go", "!$test"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/run, desc: "a request goes down once"}
            - {pkg: github.com/unreplay/unreplay/internal/spec, desc: "a request goes down once"}
            - {pkg: github.com/unreplay/unreplay/internal/discover$, desc: "a request goes down once"}
            - {pkg: github.com/unreplay/unreplay/internal/config, desc: "run joins the work to its settings, and cmd to its views"}
            - {pkg: github.com/unreplay/unreplay/internal/google, desc: "run joins the work to its settings, and cmd to its views"}
            - {pkg: github.com/unreplay/unreplay/internal/ui/layout, desc: "run joins the work to its settings, and cmd to its views"}
            - {pkg: github.com/unreplay/unreplay/report, desc: "run joins the work to its settings, and cmd to its views"}
        history:
          list-mode: lax
          files: ["**/internal/history/*.go", "**/internal/pipeline/*.go", "**/internal/pipeline/alerts/*.go", "**/internal/google/**", "!$test"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/engine, desc: "what is known of a pipeline does not depend on a table"}
            - {pkg: github.com/unreplay/unreplay/internal/collect, desc: "what is known of a pipeline does not depend on a table"}
            - {pkg: github.com/unreplay/unreplay/internal/repair, desc: "what is known of a pipeline does not depend on a table"}
            - {pkg: github.com/unreplay/unreplay/dedupe, desc: "what is known of a pipeline does not depend on a table"}
        concrete-engines:
          list-mode: lax
          files: ["!$test", "!**/cmd/drivers.go", "!**/internal/demo/*.go", "!**/bqtest/*.go"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/engine/bigquery$, desc: "only cmd/drivers.go names the engines"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/clickhouse$, desc: "only cmd/drivers.go names the engines"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/duckdb$, desc: "only cmd/drivers.go names the engines"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/postgres$, desc: "only cmd/drivers.go names the engines"}
        stand-ins:
          list-mode: lax
          files: ["!$test", "!**/*test/*.go", "!**/testkit/**"]
          deny:
            - {pkg: testing$, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/testkit, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/google/googletest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/enginetest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/bigquery/bqtest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/postgres/pgtest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/engine/clickhouse/chtest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/kafka/kafkatest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/iceberg/icebergtest, desc: "only tests use it"}
            - {pkg: github.com/unreplay/unreplay/internal/objects/objectstest, desc: "only tests use it"}
        iceberg:
          list-mode: lax
          allow:
            - github.com/apache/iceberg-go/table/dv
          deny:
            - {pkg: github.com/apache/iceberg-go/table, desc: "it would break the limit on a cold build"}
            - {pkg: github.com/apache/iceberg-go/catalog, desc: "it would break the limit on a cold build"}
            - {pkg: github.com/apache/iceberg-go/io/gocloud, desc: "it would break the limit on a cold build"}
        kafka:
          list-mode: lax
          files: ["!$test", "!**/internal/kafka/**"]
          deny:
            - {pkg: github.com/twmb, desc: "the client stays in internal/kafka"}
        clickhouse:
          list-mode: lax
          files: ["!$test", "!**/internal/engine/clickhouse/**"]
          deny:
            - {pkg: github.com/ClickHouse, desc: "the driver stays in the engine's own package"}
        pgx:
          list-mode: lax
          files: ["!$test", "!**/internal/engine/postgres/**"]
          deny:
            - {pkg: github.com/jackc, desc: "the driver stays in the engine's own package"}
        cgo:
          list-mode: lax
          files: ["!$test", "!**/internal/engine/duckdb/driver*.go", "!**/bqtest/*.go"]
          deny:
            - {pkg: github.com/duckdb, desc: "cgo stays in the driver, behind its build constraint"}
        cloud:
          list-mode: lax
          files: ["!$test", "!**/internal/engine/bigquery/**", "!**/internal/google/**", "!**/internal/objects/**"]
          deny:
            - {pkg: cloud.google.com, desc: "the cloud clients stay in the BigQuery engine, internal/google and internal/objects"}
            - {pkg: gocloud.dev, desc: "the clients of object stores stay in internal/objects"}
        command-line:
          list-mode: lax
          files: ["!**/cmd/*.go", "!**/internal/ui/term/*.go"]
          deny:
            - {pkg: github.com/spf13, desc: "only cmd knows the command line"}
            - {pkg: github.com/unreplay/unreplay/internal/ui/term, desc: "only cmd knows the terminal"}
        thin-cmd:
          list-mode: lax
          files: ["**/cmd/*.go", "!$test"]
          deny:
            - {pkg: github.com/unreplay/unreplay/internal/collect, desc: "cmd only parses, calls run and prints"}
            - {pkg: github.com/unreplay/unreplay/internal/sqlgen, desc: "cmd only parses, calls run and prints"}
        top:
          list-mode: lax
          files: ["!$test", "!**/main.go", "!**/clitest/*.go"]
          deny:
            - {pkg: github.com/unreplay/unreplay/cmd, desc: "only main runs the command line"}

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
