version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - forbidigo
    - misspell
    - unconvert
  settings:
    errcheck:
      exclude-functions:
        - (*strings.Builder).WriteString
    forbidigo:
      analyze-types: true
      forbid:
        - pattern: ^(history\.|plans\.Format)(Delta|Iceberg|Hudi|Paimon|Parquet)$
          msg: ask the format's entry in tables.Sources or targets.All
    depguard:
      # Imports point down only: see docs/architecture.md.
      rules:
        model:
          files: ["**/internal/history/*.go", "**/internal/finding/*.go", "!$test"]
          allow: [$gostd, github.com/RoaringBitmap/roaring, github.com/xlate-tables/xlate/internal/finding, github.com/xlate-tables/xlate/internal/limit]
        start-up:
          files: ["!$test"]
          deny:
            - {pkg: github.com/apache/iceberg-go/table$, desc: its init costs every process 90 ms and 35 MB}
            - {pkg: github.com/apache/iceberg-go/catalog, desc: it imports iceberg-go/table}
            - {pkg: gocloud.dev, desc: it is slow to compile}
            - {pkg: google.golang.org/api, desc: it is slow to compile}
            - {pkg: github.com/beltran/gohive, desc: it is slow to compile}
        verifier:
          files: ["**/verify/*.go", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/translate, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/migrate, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg/icebergwrite, desc: the verifier reads manifests through iceberg-go}
            - {pkg: github.com/xlate-tables/xlate/internal/repair, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/survey, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/measurecache, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/to, desc: the verifier must not share the translator's mistakes}
            - {pkg: github.com/xlate-tables/xlate/internal/targets, desc: the verifier must not share the translator's mistakes}
        no-format:
          files: ["**/internal/{migrate,survey,source,config}/*.go", "**/translate/{batch,timeline,report,internal/job}/*.go", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/delta, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/hudi, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/paimon, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/parquetdir, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/todelta, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/tohudi, desc: this package names no format}
            - {pkg: github.com/xlate-tables/xlate/internal/toiceberg, desc: this package names no format}
        below-the-api:
          files:
            - "**/internal/{delta,iceberg,hudi,paimon,parquetfile,storage,catalog,tables,survey,migrate,toiceberg,todelta,tohudi,targets,option,config}/**"
            - "**/plans/*.go"
            - "!$test"
          deny:
            - {pkg: github.com/xlate-tables/xlate/translate, desc: imports point down only}
            - {pkg: github.com/xlate-tables/xlate/verify, desc: imports point down only}
        formats:
          files: ["**/internal/{delta,iceberg,hudi,paimon,parquetfile,storage}/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/migrate, desc: imports point down only}
            - {pkg: github.com/xlate-tables/xlate/internal/tables, desc: imports point down only}
        delta:
          files: ["**/internal/delta/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/hudi, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/paimon, desc: no format knows another}
        iceberg:
          files: ["**/internal/iceberg/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/delta, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/hudi, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/paimon, desc: no format knows another}
        paimon:
          files: ["**/internal/paimon/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/delta, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/hudi, desc: no format knows another}
        hudi:
          files: ["**/internal/hudi/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/delta, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/paimon, desc: no format knows another}
        parquetdir:
          files: ["**/internal/parquetdir/**", "!$test"]
          deny:
            - {pkg: github.com/xlate-tables/xlate/internal/delta, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/iceberg, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/hudi, desc: no format knows another}
            - {pkg: github.com/xlate-tables/xlate/internal/paimon, desc: no format knows another}
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^(internal/(migrate|survey|source|config|targets)|translate/(batch|timeline|report|internal/job))/
      - linters: [forbidigo]
        path: _test\.go$
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable:
    - gofmt
