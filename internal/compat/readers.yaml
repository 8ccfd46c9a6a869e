# Which engines read a target that uses each feature. A cell is one of:
#   {reads: ..., tested: CASE}         conformance/readers checks it; CASE is in conformance/compatibility/targets.py
#   {reads: ..., documented: SOURCE}   SOURCE is a key of "sources"
#   absent, or only a remark           unknown
# "reads" is yes, partial (under a condition that a plan cannot check), no (an error) or wrong (wrong rows, no error).
# A tested cell that is not yes has a "symptom": part of the failure that it expects. Findings follow from those cells.
# A reader with "only" is made for that format, and reports on other formats leave it out.
# A feature that is "whole" affects every version. One that is "repairable" is gone from a repaired copy of a file.
# One that is "basic" is covered by a maker's word on the format itself.
# After a change, run: go test ./internal/compat -update

features:
  iceberg:
    - {name: iceberg-v2, whole: true, about: "Iceberg format version 2"}
    - {name: iceberg-v3, whole: true, about: "Iceberg format version 3"}
    - {name: name-mapping, repairable: true, about: "files without field ids, whose columns are found through the name mapping"}
    - {name: partition-values-in-metadata, about: "partition values that are in the manifests and not in the files"}
    - {name: stored-partition-values, about: "other values in a file than its partition has, such as an empty string for null"}
    - {name: double-partitions, about: "partition values that a float cannot hold"}
    - {name: position-deletes, about: "position delete files"}
    - {name: deletion-vectors, about: "deletion vectors in Puffin files"}
    - {name: variant, whole: true, about: "the variant type"}
    - {name: unknown-type, about: "the type unknown, which is always null"}
    - {name: timestamp-ntz, about: "timestamps without a zone"}
    - {name: retyped-columns, whole: true, about: "unrelated types at different versions"}
    - {name: int96-timestamps, repairable: true, about: "timestamps stored as Parquet INT96"}
    - {name: far-int96-timestamps, repairable: true, about: "INT96 timestamps before 1677 or after 2262"}
    - {name: unbounded-int96-timestamps, repairable: true, about: "INT96 timestamps whose range no statistics give"}
    - {name: millis-timestamps, repairable: true, finding: timestamps-misfiltered, about: "timestamps stored in milliseconds"}
    - {name: unannotated-strings, repairable: true, about: "strings stored as BINARY without an annotation"}
    - {name: unsigned-integers, repairable: true, about: "integers annotated as unsigned"}
    - {name: two-level-lists, repairable: true, about: "lists in Parquet's older two-level layout"}
    - {name: two-level-single-fields, repairable: true, about: "two-level lists of structs that have one field"}
    - {name: renamed-lists, repairable: true, about: "lists whose repeated group is not named list, as Hive and Spark's legacy format write them"}
    - {name: older-lists-converted, repairable: true, about: "a list of two levels or with a renamed group, in a column that also holds a map, or that a file stores with other types, names or fields"}
    - {name: renamed-map-entries, repairable: true, about: "maps without field ids whose entries are not named key_value, as delta-rs writes them"}
    - {name: unnumbered-elements, repairable: true, about: "a field id on a list or map, and none on its elements"}
    - {name: unnumbered-nested-elements, repairable: true, about: "no field id on the keys of a map of structs, or on elements inside two structs"}
    - {name: null-lists-of-structs, about: "lists of structs that may be null"}
    - {name: delta-rs-files, about: "strings or floats that delta-rs wrote"}
    - {name: respelled-columns, repairable: true, about: "a name that some file without field ids spells in another case"}
    - {name: renamed-columns, repairable: true, about: "another name in some file without field ids"}
    - {name: columns-renamed-earlier, about: "a name in some file without field ids that no version of the target has"}
    - {name: floats-as-doubles, about: "floats in a column that was widened to double"}
    - {name: time-type, whole: true, about: "the type time"}
    - {name: null-collections, basic: true, about: "lists, maps or structs that may be null"}
    - {name: required-in-null-structs, about: "values stored as required, inside a struct that may be null"}
    - {name: annotated-times, repairable: true, about: "values with Parquet's TIME annotation"}
    - {name: enum-strings, repairable: true, about: "strings with Parquet's ENUM annotation"}
    - {name: json-strings, repairable: true, about: "strings with Parquet's JSON annotation"}
    - {name: bson-values, repairable: true, about: "values with Parquet's BSON annotation"}
    - {name: strings-as-binary, repairable: true, about: "binary values annotated as strings"}
    - {name: uuids-as-binary, about: "binary values annotated as UUIDs"}
    - {name: fixed-as-binary, about: "binary values stored with a fixed length"}
    - {name: binary-decimals, about: "decimals stored as BINARY"}
    - {name: rle-booleans, about: "booleans in the RLE encoding"}
    - {name: delta-encodings, about: "pages in one of Parquet's DELTA encodings"}
    - {name: delta-encoded-fixed, about: "fixed-length values in the encoding DELTA_BYTE_ARRAY"}
    - {name: split-floats, about: "floats in the encoding BYTE_STREAM_SPLIT"}
    - {name: split-integers, about: "integers or fixed-length values in the encoding BYTE_STREAM_SPLIT"}
    - {name: brotli, about: "pages compressed with Brotli"}
    - {name: lz4-raw, about: "pages compressed with LZ4_RAW"}
    - {name: other-encodings, about: "pages compressed with LZO or Hadoop's LZ4, or in an encoding that xlate does not know"}
  delta:
    - {name: delta, whole: true, about: "a Delta Lake log"}
    - {name: in-commit-timestamps, whole: true, about: "commit times stored in the log, which matter only for travel by timestamp"}
    - {name: column-mapping-name, whole: true, about: "column mapping by name"}
    - {name: column-mapping-id, whole: true, about: "column mapping by field id"}
    - {name: deletion-vectors, whole: true, about: "deletion vectors"}
    - {name: relative-vectors, whole: true, about: "deletion vectors named by a relative path into the folder _deletion_vectors"}
    - {name: timestamp-ntz, whole: true, about: "timestamps without a zone"}
    - {name: type-widening, whole: true, about: "the feature typeWidening, for files that hold a narrower type than their column's"}
    - {name: variant-type, whole: true, about: "the variant type"}
    - {name: absolute-paths, whole: true, about: "data files outside the table's folder"}
    - {name: columns-found-by-id, repairable: true, about: "a place in some file that only its field id finds, not its name"}
    - {name: fields-found-by-id, repairable: true, about: "a place in a struct of some file that only its field id finds, not its name"}
    - {name: shadowed-fields, repairable: true, about: "the name, inside a list or map, of another field that some file holds"}
    - {name: respelled-columns, repairable: true, about: "a name that some file spells in another case"}
    - {name: variant, repairable: true, about: "values with Parquet's VARIANT annotation"}
    - {name: annotated-times, repairable: true, about: "values with Parquet's TIME annotation"}
    - {name: vectors-in-escaped-folder, about: "deleted rows, in a folder whose path needs escapes, as a space does"}
    - {name: two-level-lists, repairable: true, about: "lists in Parquet's older two-level layout"}
    - {name: two-level-single-fields, repairable: true, about: "two-level lists of structs that have one field"}
    - {name: renamed-lists, repairable: true, about: "lists whose repeated group is not named list, as Hive and Spark's legacy format write them"}
    - {name: millis-timestamps, repairable: true, about: "timestamps stored in milliseconds"}
    - {name: null-collections, basic: true, about: "lists, maps or structs that may be null"}
    - {name: required-in-null-structs, about: "values stored as required, inside a struct that may be null"}
    - {name: far-int96-timestamps, repairable: true, about: "INT96 timestamps before 1677 or after 2262"}
    - {name: unbounded-int96-timestamps, repairable: true, about: "INT96 timestamps whose range no statistics give"}
    - {name: unannotated-strings, repairable: true, about: "strings stored as BINARY without an annotation"}
    - {name: unsigned-integers, repairable: true, about: "integers annotated as unsigned"}
    - {name: enum-strings, repairable: true, about: "strings with Parquet's ENUM annotation"}
    - {name: json-strings, repairable: true, about: "strings with Parquet's JSON annotation"}
    - {name: bson-values, repairable: true, about: "values with Parquet's BSON annotation"}
    - {name: strings-as-binary, repairable: true, about: "binary values annotated as strings"}
    - {name: uuids-as-binary, about: "binary values annotated as UUIDs"}
    - {name: fixed-as-binary, about: "binary values stored with a fixed length"}
    - {name: binary-decimals, about: "decimals stored as BINARY"}
    - {name: rle-booleans, about: "booleans in the RLE encoding"}
    - {name: delta-encodings, about: "pages in one of Parquet's DELTA encodings"}
    - {name: delta-encoded-fixed, about: "fixed-length values in the encoding DELTA_BYTE_ARRAY"}
    - {name: split-floats, about: "floats in the encoding BYTE_STREAM_SPLIT"}
    - {name: split-integers, about: "integers or fixed-length values in the encoding BYTE_STREAM_SPLIT"}
    - {name: brotli, about: "pages compressed with Brotli"}
    - {name: lz4-raw, about: "pages compressed with LZ4_RAW"}
    - {name: other-encodings, about: "pages compressed with LZO or Hadoop's LZ4, or in an encoding that xlate does not know"}
  hudi:
    - {name: hudi, whole: true, about: "a Hudi table of version 6 whose files only its metadata table lists"}
    - {name: partition-values-in-folders, whole: true, about: "partition values that are in folders' names, and perhaps not in the files"}

sources:
  athena-delta: https://docs.aws.amazon.com/athena/latest/ug/delta-lake-tables.html
  athena-iceberg: https://docs.aws.amazon.com/athena/latest/ug/querying-iceberg.html
  bigquery-delta: https://cloud.google.com/bigquery/docs/create-delta-lake-table
  bigquery-iceberg: https://docs.cloud.google.com/bigquery/docs/iceberg-external-tables
  databricks-features: https://docs.databricks.com/delta/feature-compatibility.html
  databricks-iceberg: https://docs.databricks.com/iceberg/
  databricks-iceberg-v3: https://docs.databricks.com/iceberg/iceberg-v3
  databricks-vectors: https://docs.databricks.com/gcp/en/tables/features/deletion-vectors
  fabric-delta: https://github.com/MicrosoftDocs/fabric-docs/blob/00e1f3018a7b5c44a90d9907de35e01a4bb17e66/docs/fundamentals/delta-lake-interoperability.md
  fabric-iceberg: https://github.com/MicrosoftDocs/fabric-docs/blob/072ade4bee992de5f55942027e2298e047ff60a0/docs/onelake/onelake-iceberg-tables.md
  presto-delta: https://github.com/prestodb/presto/blob/013d3389b54491d496b55f22167eb62afda4b28c/presto-docs/src/main/sphinx/connector/deltalake.rst
  presto-iceberg: https://github.com/prestodb/presto/blob/0009a47d9c57b43f9a4ca081e69231ed1ac2cc94/presto-docs/src/main/sphinx/connector/iceberg.rst
  snowflake-deletes: https://docs.snowflake.com/release-notes/2025/other/2025-10-17-position-row-level-deletes-externally-managed-iceberg-ga
  snowflake-delta: https://docs.snowflake.com/en/release-notes/2026/other/2026-03-02-iceberg-delta-deletion-vectors.html
  snowflake-iceberg-v3: https://docs.snowflake.com/en/release-notes/2026/other/2026-05-07-iceberg-v3-ga.html

readers:
  - name: spark
    title: Spark
    aliases: [pyspark, Apache Spark]
    reference: true
    version: "4.0.5"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values: {reads: yes, tested: delta/partition_zeros}
        double-partitions: {reads: yes, tested: delta/partition_types}
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant: {reads: yes, tested: delta/variant}
        unknown-type: {reads: yes, tested: delta/plain+void}
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns: {reads: yes, tested: delta/overwritten}
        int96-timestamps: {reads: yes, tested: delta/no_statistics}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96}
        millis-timestamps:
          reads: wrong
          tested: matrix/millis-timestamps
          remark: "It loses rows when it filters on such a column."
          symptom: "filter: 1 rows missing"
        unannotated-strings:
          reads: no
          tested: matrix/unannotated-strings
          remark: "It fails on strings that lack the annotation."
          symptom: "UUID require 16 bytes"
        unsigned-integers:
          reads: no
          tested: matrix/unsigned
          remark: "It fails on unsigned integers."
          symptom: "Unsupported logical type"
        two-level-single-fields:
          reads: no
          tested: matrix/single-fields
          remark: "Iceberg's Java reader fails on two-level lists."
          symptom: "Should not read definition, past page end"
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists:
          reads: no
          tested: hudi/collections_v6
          remark: "Iceberg's Java reader fails on two-level lists."
          symptom: "Should not read definition, past page end"
        unnumbered-elements:
          reads: no
          tested: delta/mapped_collections
          remark: "Iceberg's Java reader fails on lists and maps whose elements have no field id."
          symptom: "is not in the store"
        unnumbered-nested-elements: {reads: yes, tested: delta/mapped_nested}
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs: {reads: yes, tested: delta/collections}
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields}
        annotated-times:
          reads: no
          tested: matrix/times
          remark: "It fails on that annotation."
          symptom: "ClassCastException"
        enum-strings: {reads: yes, tested: matrix/enum}
        json-strings: {reads: yes, tested: matrix/json}
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary:
          reads: no
          tested: matrix/strings-as-binary
          remark: "It fails on that annotation."
          symptom: "Unsupported type: binary"
        uuids-as-binary: {reads: yes, tested: matrix/uuid}
        fixed-as-binary: {reads: yes, tested: matrix/fixed}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers: {reads: yes, tested: matrix/split-integers}
        brotli:
          reads: no
          tested: matrix/brotli
          remark: "It ships without that codec."
          symptom: "BrotliCodec"
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}
      delta:
        delta: {reads: yes, tested: iceberg/plain}
        in-commit-timestamps: {reads: yes, tested: iceberg/plain+by-time}
        column-mapping-name: {reads: yes, tested: iceberg/renamed}
        column-mapping-id: {reads: yes, tested: iceberg/plain+by-id}
        deletion-vectors: {reads: yes, tested: iceberg/position_deletes}
        relative-vectors: {reads: yes, tested: iceberg/position_deletes+relative}
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening: {reads: yes, tested: iceberg/promoted}
        variant-type: {reads: yes, tested: iceberg/variant+repaired}
        absolute-paths: {reads: yes, tested: iceberg/plain+elsewhere}
        columns-found-by-id: {reads: yes, tested: iceberg/swapped+flat}
        fields-found-by-id: {reads: yes, tested: iceberg/swapped}
        shadowed-fields: {reads: yes, tested: iceberg/readded_in_list}
        respelled-columns: {reads: yes, tested: matrix/capitals+delta}
        variant:
          reads: no
          tested: iceberg/variant
          remark: "It fails on the variant files that Iceberg writes."
          symptom: "NullPointerException"
        annotated-times: {reads: yes, tested: matrix/times+delta}
        vectors-in-escaped-folder: {reads: yes, tested: iceberg/position_deletes+space}
        two-level-single-fields: {reads: yes, tested: matrix/single-fields+delta}
        renamed-lists: {reads: yes, tested: matrix/bag-lists+delta}
        two-level-lists: {reads: yes, tested: hudi/collections_v6+delta}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections: {reads: yes, tested: matrix/null-collections+delta}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields+delta}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96+delta}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96+delta}
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings+delta}
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings: {reads: yes, tested: matrix/json+delta}
        bson-values: {reads: yes, tested: matrix/bson+delta}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary+delta}
        uuids-as-binary: {reads: yes, tested: matrix/uuid+delta}
        fixed-as-binary: {reads: yes, tested: matrix/fixed+delta}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings+delta}
        split-floats:
          reads: no
          tested: matrix/split-floats+delta
          remark: "It fails on that encoding."
          symptom: "Unsupported encoding: BYTE_STREAM_SPLIT"
        split-integers:
          reads: no
          tested: matrix/split-integers+delta
          remark: "It fails on that encoding."
          symptom: "Unsupported encoding: BYTE_STREAM_SPLIT"
        brotli:
          reads: no
          tested: matrix/brotli+delta
          remark: "It ships without that codec."
          symptom: "BrotliCodec"
        lz4-raw: {reads: yes, tested: matrix/lz4-raw+delta}
      hudi:
        hudi: {reads: yes, tested: delta/plain+hudi}
        partition-values-in-folders: {reads: yes, tested: delta/restore+hudi}

  - name: flink
    title: Flink
    aliases: [Apache Flink]
    version: "2.1.1"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values: {reads: yes, tested: delta/partition_zeros}
        double-partitions: {reads: yes, tested: delta/partition_types+doubles}
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant: {reads: yes, tested: delta/variant}
        unknown-type:
          reads: no
          tested: delta/plain+void
          remark: "Its SQL refuses a column of the type unknown."
          symptom: "The null type is reserved"
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns:
          reads: partial
          tested: delta/overwritten
          remark: "It reads every snapshot with the newest schema, so earlier ones give null for the column."
          symptom: "scan of an earlier version"
        int96-timestamps:
          reads: no
          tested: delta/no_statistics
          remark: "It fails on INT96 columns."
          symptom: "Unsupported type: optional int96"
        far-int96-timestamps:
          reads: no
          tested: matrix/far-int96
          remark: "It fails on INT96 columns."
          symptom: "Unsupported type: optional int96"
        unbounded-int96-timestamps:
          reads: no
          tested: matrix/unbounded-int96
          remark: "It fails on INT96 columns."
          symptom: "Unsupported type: optional int96"
        millis-timestamps:
          reads: wrong
          tested: matrix/millis-timestamps
          remark: "It loses rows when it filters on such a column."
          symptom: "filter: 1 rows missing"
        unannotated-strings:
          reads: no
          tested: matrix/unannotated-strings
          remark: "It fails on strings that lack the annotation."
          symptom: "[B cannot be cast"
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields:
          reads: no
          tested: matrix/single-fields
          remark: "Iceberg's Java reader fails on two-level lists."
          symptom: "Should not read definition, past page end"
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists:
          reads: no
          tested: hudi/collections_v6
          remark: "Iceberg's Java reader fails on two-level lists."
          symptom: "Should not read definition, past page end"
        unnumbered-elements:
          reads: no
          tested: delta/mapped_collections
          remark: "Iceberg's Java reader fails on lists and maps whose elements have no field id."
          symptom: "is not in the store"
        unnumbered-nested-elements: {reads: yes, tested: delta/mapped_nested}
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs: {reads: yes, tested: delta/collections}
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields}
        annotated-times:
          reads: no
          tested: matrix/times
          remark: "It fails on that annotation."
          symptom: "Integer cannot be cast"
        enum-strings:
          reads: partial
          tested: matrix/enum
          remark: "It fails when it filters on such a column."
          symptom: "filter: java.lang.ClassCastException"
        json-strings:
          reads: partial
          tested: matrix/json
          remark: "It fails when it filters on such a column."
          symptom: "filter: java.lang.ClassCastException"
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary:
          reads: no
          tested: matrix/strings-as-binary
          remark: "It fails on that annotation."
          symptom: "BinaryStringData cannot be cast"
        uuids-as-binary: {reads: yes, tested: matrix/uuid}
        fixed-as-binary: {reads: yes, tested: matrix/fixed}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers: {reads: yes, tested: matrix/split-integers}
        brotli:
          reads: no
          tested: matrix/brotli
          remark: "It ships without that codec."
          symptom: "BrotliCodec"
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}

  - name: trino
    title: Trino
    version: "476"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values: {reads: yes, tested: delta/partition_zeros}
        double-partitions: {reads: yes, tested: delta/partition_types}
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors:
          reads: no
          tested: delta/restore+v3
          remark: "It fails on versions that have deletion vectors."
          symptom: "Unexpected PUFFIN file format"
        variant:
          reads: no
          tested: delta/variant
          remark: "It refuses the type variant."
          symptom: "Unsupported Iceberg type: VARIANT"
        unknown-type:
          reads: no
          tested: delta/plain+void
          remark: "It refuses the type unknown."
          symptom: "Unsupported Iceberg type: unknown"
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns:
          reads: partial
          tested: delta/overwritten
          remark: "It fails on snapshots from before the column's type changed."
          symptom: "Type cannot be null"
        int96-timestamps: {reads: yes, tested: delta/no_statistics}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96}
        millis-timestamps:
          reads: no
          tested: matrix/millis-timestamps
          remark: "It fails on those that have a zone."
          symptom: "Unsupported Trino column type"
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings}
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields: {reads: yes, tested: matrix/single-fields}
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists: {reads: yes, tested: hudi/collections_v6}
        unnumbered-elements: {reads: yes, tested: delta/mapped_collections}
        unnumbered-nested-elements: {reads: yes, tested: delta/mapped_nested}
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs: {reads: yes, tested: delta/collections}
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles:
          reads: partial
          tested: matrix/widened
          remark: "It fails when it filters on such a column."
          symptom: "filter: QueryError: Malformed Parquet file"
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields}
        annotated-times: {reads: yes, tested: matrix/times}
        enum-strings: {reads: yes, tested: matrix/enum}
        json-strings: {reads: yes, tested: matrix/json}
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary}
        uuids-as-binary: {reads: yes, tested: matrix/uuid}
        fixed-as-binary: {reads: yes, tested: matrix/fixed}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers:
          reads: no
          tested: matrix/split-integers
          remark: "It fails on that encoding."
          symptom: "Wrong encoding BYTE_STREAM_SPLIT"
        brotli:
          reads: no
          tested: matrix/brotli
          remark: "It ships without that codec."
          symptom: "Codec not supported"
        lz4-raw:
          reads: no
          tested: matrix/lz4-raw
          remark: "It ships without that codec."
          symptom: "Codec not supported"
      delta:
        delta: {reads: yes, tested: iceberg/plain}
        in-commit-timestamps: {reads: yes, tested: iceberg/plain+by-time}
        column-mapping-name: {reads: yes, tested: iceberg/renamed}
        column-mapping-id: {reads: yes, tested: iceberg/plain+by-id}
        deletion-vectors: {reads: yes, tested: iceberg/position_deletes}
        relative-vectors:
          reads: no
          tested: iceberg/position_deletes+relative
          remark: "It refuses the name of the folder that holds xlate's deletion vectors."
          symptom: "Random prefix must be alphanumeric"
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening:
          reads: no
          tested: iceberg/promoted
          remark: "It hides a column that was widened from integer to long."
          symptom: "Column 'id' cannot be resolved"
        variant-type:
          reads: no
          tested: iceberg/variant+repaired
          remark: "It fails on variants whose metadata comes before their value, as Iceberg writes them."
          symptom: "metadata version must be 1"
        absolute-paths: {reads: yes, tested: iceberg/plain+elsewhere}
        columns-found-by-id: {reads: yes, tested: iceberg/swapped+flat}
        fields-found-by-id:
          reads: wrong
          tested: iceberg/swapped
          remark: "It gives null for nested fields that were renamed, or dropped and added again."
          symptom: "in columns ['s', 'l']"
        shadowed-fields: {reads: yes, tested: iceberg/readded_in_list}
        respelled-columns: {reads: yes, tested: matrix/capitals+delta}
        variant:
          reads: no
          tested: iceberg/variant
          remark: "It fails on the variant files that Iceberg writes."
          symptom: "LogicalType"
        annotated-times: {reads: yes, tested: matrix/times+delta}
        vectors-in-escaped-folder:
          reads: no
          tested: iceberg/position_deletes+space
          remark: "It refuses the name of the folder that holds xlate's deletion vectors."
          symptom: "Random prefix must be alphanumeric"
        two-level-single-fields: {reads: yes, tested: matrix/single-fields+delta}
        renamed-lists: {reads: yes, tested: matrix/bag-lists+delta}
        two-level-lists: {reads: yes, tested: hudi/collections_v6+delta}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections: {reads: yes, tested: matrix/null-collections+delta}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields+delta}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96+delta}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96+delta}
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings+delta}
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings: {reads: yes, tested: matrix/json+delta}
        bson-values: {reads: yes, tested: matrix/bson+delta}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary+delta}
        uuids-as-binary: {reads: yes, tested: matrix/uuid+delta}
        fixed-as-binary: {reads: yes, tested: matrix/fixed+delta}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings+delta}
        split-floats: {reads: yes, tested: matrix/split-floats+delta}
        split-integers:
          reads: no
          tested: matrix/split-integers+delta
          remark: "It fails on that encoding."
          symptom: "Wrong encoding BYTE_STREAM_SPLIT"
        brotli:
          reads: no
          tested: matrix/brotli+delta
          remark: "It ships without that codec."
          symptom: "Codec not supported"
        lz4-raw:
          reads: no
          tested: matrix/lz4-raw+delta
          remark: "It ships without that codec."
          symptom: "Codec not supported"

  - name: presto
    title: Presto
    aliases: [prestodb]
    cells:
      iceberg:
        iceberg-v2: {reads: yes, documented: presto-iceberg}
        position-deletes: {reads: yes, documented: presto-iceberg}
      delta:
        delta: {reads: yes, documented: presto-delta}

  - name: athena
    title: Athena
    aliases: [Amazon Athena, AWS Athena]
    cells:
      iceberg:
        iceberg-v2: {reads: yes, documented: athena-iceberg, remark: "The table must be in Glue."}
        iceberg-v3: {reads: no, documented: athena-iceberg, remark: "It works on format version 2 only."}
        timestamp-ntz: {reads: yes, documented: athena-iceberg}
      delta:
        delta: {reads: partial, documented: athena-delta, remark: "It reads only the newest version, of a table in Glue."}

  - name: snowflake
    title: Snowflake
    cells:
      iceberg:
        iceberg-v2: {reads: yes, documented: snowflake-deletes, remark: "As an externally managed table."}
        iceberg-v3: {reads: yes, documented: snowflake-iceberg-v3}
        position-deletes: {reads: yes, documented: snowflake-deletes}
        deletion-vectors: {reads: yes, documented: snowflake-iceberg-v3}
        variant: {reads: yes, documented: snowflake-iceberg-v3}
      delta:
        delta: {reads: yes, documented: snowflake-delta, remark: "As an Iceberg table over the Delta files."}
        deletion-vectors: {reads: yes, documented: snowflake-delta}
        relative-vectors: {reads: yes, documented: snowflake-delta}

  - name: bigquery
    title: BigQuery
    aliases: [bq, BigLake]
    cells:
      iceberg:
        iceberg-v2: {reads: yes, documented: bigquery-iceberg, remark: "As an external table."}
        iceberg-v3: {reads: partial, documented: bigquery-iceberg, remark: "Version 3 and its deletion vectors are in preview."}
        position-deletes: {reads: yes, documented: bigquery-iceberg}
        deletion-vectors: {reads: partial, documented: bigquery-iceberg, remark: "Version 3 and its deletion vectors are in preview."}
      delta:
        delta: {reads: yes, documented: bigquery-delta, remark: "As a BigLake table."}

  - name: databricks
    title: Databricks
    cells:
      iceberg:
        iceberg-v2: {reads: partial, documented: databricks-iceberg, remark: "Through a foreign catalog, in preview from Runtime 16.4."}
        iceberg-v3: {reads: partial, documented: databricks-iceberg, remark: "Through a foreign catalog, in preview from Runtime 18.0."}
        deletion-vectors: {reads: yes, documented: databricks-iceberg-v3}
        variant: {reads: yes, documented: databricks-iceberg-v3}
      delta:
        delta: {reads: yes, documented: databricks-features}
        column-mapping-name: {reads: yes, documented: databricks-features}
        deletion-vectors: {reads: yes, documented: databricks-vectors, remark: "Deletion vectors need Runtime 12.2."}
        relative-vectors: {reads: yes, documented: databricks-vectors}

  - name: onelake
    title: Fabric OneLake
    aliases: [fabric, Microsoft Fabric]
    cells:
      iceberg:
        iceberg-v2: {reads: partial, documented: fabric-iceberg, remark: "Through a shortcut that presents it as Delta, to one folder that holds both metadata and data."}
        timestamp-ntz: {reads: partial, documented: fabric-iceberg, remark: "Not every workload reads timestamps without a zone."}
      delta:
        delta: {reads: yes, documented: fabric-delta}
        column-mapping-name: {reads: partial, documented: fabric-delta, remark: "Pipelines and Python notebooks do not read column mapping."}
        column-mapping-id: {reads: partial, documented: fabric-delta, remark: "Only Spark and Direct Lake read mapping by id."}
        deletion-vectors: {reads: partial, documented: fabric-delta, remark: "Pipelines and Python notebooks do not read deletion vectors."}
        relative-vectors: {reads: partial, documented: fabric-delta, remark: "Pipelines and Python notebooks do not read deletion vectors."}
        timestamp-ntz: {reads: partial, documented: fabric-delta, remark: "The SQL endpoint and Direct Lake do not read timestamps without a zone."}
        type-widening: {reads: partial, documented: fabric-delta, remark: "Spark before Runtime 2.0, Python notebooks and KQL do not read widened types."}
        variant-type: {reads: partial, documented: fabric-delta, remark: "Only Lakehouse and Spark read variants."}

  - name: duckdb
    title: DuckDB
    version: "1.5.5"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values:
          reads: wrong
          tested: delta/partition_zeros
          remark: "It returns what the file stores, where the partition's value counts."
          symptom: "in columns ['s']"
        double-partitions: {reads: yes, tested: delta/partition_types}
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant: {reads: yes, tested: delta/variant}
        unknown-type:
          reads: no
          tested: delta/plain+void
          remark: "It refuses the type unknown."
          symptom: "Unrecognized primitive type"
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns: {reads: yes, tested: delta/overwritten}
        int96-timestamps: {reads: yes, tested: matrix/int96}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps}
        unannotated-strings:
          reads: wrong
          tested: matrix/unannotated-strings
          remark: "It gives escapes in place of letters outside ASCII."
          symptom: "xC3"
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields:
          reads: wrong
          tested: matrix/single-fields
          remark: "It gives null for that field."
          symptom: '"x": null'
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted:
          reads: no
          tested: matrix/bags-in-maps
          remark: "It fails on such columns."
          symptom: "Source value bag not found"
        two-level-lists: {reads: yes, tested: hudi/collections_v6}
        unnumbered-elements:
          reads: wrong
          tested: delta/mapped_collections
          remark: "It gives null for the elements of such a list, and fails on such a map."
          symptom: "[null, null]"
        unnumbered-nested-elements:
          reads: no
          tested: delta/mapped_nested
          remark: "It fails on such lists and maps."
          symptom: "did not map to a value"
        renamed-map-entries:
          reads: no
          tested: matrix/map-entries
          remark: "It fails on such maps."
          symptom: "did not map to a value"
        null-lists-of-structs: {reads: yes, tested: delta/collections}
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields}
        annotated-times:
          reads: no
          tested: matrix/times
          remark: "It fails on that annotation."
          symptom: "TIME -> BIGINT"
        enum-strings: {reads: yes, tested: matrix/enum}
        json-strings: {reads: yes, tested: matrix/json}
        bson-values:
          reads: no
          tested: matrix/bson
          remark: "It fails on that annotation."
          symptom: "Unsupported converted type"
        strings-as-binary:
          reads: partial
          tested: matrix/strings-as-binary
          remark: "It fails on bytes outside ASCII."
          symptom: "VARCHAR to BLOB"
        uuids-as-binary: {reads: yes, tested: matrix/uuid}
        fixed-as-binary: {reads: yes, tested: matrix/fixed}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers:
          reads: no
          tested: matrix/split-integers
          remark: "It fails on that encoding."
          symptom: "only supported for FLOAT or DOUBLE"
        brotli: {reads: yes, tested: matrix/brotli}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}
      delta:
        delta: {reads: yes, tested: iceberg/plain}
        in-commit-timestamps: {reads: yes, tested: iceberg/plain}
        column-mapping-name: {reads: yes, tested: iceberg/renamed}
        column-mapping-id: {reads: yes, tested: iceberg/plain+by-id}
        deletion-vectors: {reads: yes, tested: iceberg/position_deletes}
        relative-vectors: {reads: yes, tested: iceberg/position_deletes+relative}
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening: {reads: yes, tested: iceberg/promoted}
        variant-type: {reads: yes, tested: iceberg/variant+repaired}
        absolute-paths:
          reads: no
          tested: iceberg/plain+elsewhere
          remark: "It fails on the absolute paths of local files."
          symptom: "Cannot open file"
        columns-found-by-id:
          reads: wrong
          tested: iceberg/swapped+flat
          remark: "It goes by names, and gives null or another column's values."
          symptom: "in columns ['b', 'a']"
        fields-found-by-id:
          reads: wrong
          tested: iceberg/swapped
          remark: "It goes by names, and gives null or another column's values."
          symptom: "'s', 'l'"
        shadowed-fields: {reads: yes, tested: iceberg/readded_in_list}
        respelled-columns: {reads: yes, tested: matrix/capitals+delta}
        variant: {reads: yes, tested: iceberg/variant}
        annotated-times:
          reads: no
          tested: matrix/times+delta
          remark: "It fails on that annotation."
          symptom: "TIME -> BIGINT"
        vectors-in-escaped-folder: {reads: yes, tested: iceberg/position_deletes+space}
        two-level-single-fields:
          reads: wrong
          tested: matrix/single-fields+delta
          remark: "It gives null for their elements."
          symptom: "null"
        renamed-lists:
          reads: wrong
          tested: matrix/bag-lists+delta
          remark: "It gives null for the elements of such a list, and fails on one in a struct or map."
          symptom: "[null, null]"
        two-level-lists:
          reads: wrong
          tested: hudi/collections_v6+delta
          remark: "It gives null for their elements."
          symptom: "[null, null]"
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections: {reads: yes, tested: matrix/null-collections+delta}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields+delta}
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96+delta}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96+delta}
        unannotated-strings:
          reads: wrong
          tested: matrix/unannotated-strings+delta
          remark: "It gives escapes in place of letters outside ASCII."
          symptom: "xC3"
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings: {reads: yes, tested: matrix/json+delta}
        bson-values:
          reads: no
          tested: matrix/bson+delta
          remark: "It fails on that annotation."
          symptom: "Unsupported converted type"
        strings-as-binary:
          reads: partial
          tested: matrix/strings-as-binary+delta
          remark: "It fails on bytes outside ASCII."
          symptom: "VARCHAR to BLOB"
        uuids-as-binary: {reads: yes, tested: matrix/uuid+delta}
        fixed-as-binary: {reads: yes, tested: matrix/fixed+delta}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings+delta}
        split-floats: {reads: yes, tested: matrix/split-floats+delta}
        split-integers:
          reads: no
          tested: matrix/split-integers+delta
          remark: "It fails on that encoding."
          symptom: "only supported for FLOAT or DOUBLE"
        brotli: {reads: yes, tested: matrix/brotli+delta}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw+delta}

  - name: polars
    title: Polars
    version: "2.2.0"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values:
          reads: wrong
          tested: delta/partition_zeros
          remark: "It returns what the file stores, where the partition's value counts."
          symptom: "in columns ['s']"
        double-partitions:
          reads: wrong
          tested: delta/partition_types
          remark: "It rounds them to floats, so filters on them lose rows."
          symptom: "rows missing"
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant:
          reads: no
          tested: delta/variant
          remark: "It cannot load a table that has a variant column."
          symptom: "Unsupported field type: 'variant'"
        unknown-type: {reads: yes, tested: delta/plain+void}
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns: {reads: yes, tested: delta/overwritten}
        int96-timestamps: {reads: yes, tested: matrix/int96}
        far-int96-timestamps:
          reads: wrong
          tested: matrix/far-int96
          remark: "It reads timestamps before 1677 or after 2262 as other times."
          symptom: "rows missing"
        unbounded-int96-timestamps:
          reads: partial
          tested: matrix/unbounded-int96
          remark: "It misreads any that lie before 1677 or after 2262."
          symptom: "rows missing"
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps}
        unannotated-strings:
          reads: no
          tested: matrix/unannotated-strings
          remark: "It fails on strings that lack the annotation."
          symptom: "incoming: Binary"
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields: {reads: yes, tested: matrix/single-fields}
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists: {reads: yes, tested: hudi/collections_v6}
        unnumbered-elements:
          reads: no
          tested: delta/mapped_collections
          remark: "It fails on such lists and maps."
          symptom: "failed to resolve Iceberg column mapping"
        unnumbered-nested-elements:
          reads: no
          tested: delta/mapped_nested
          remark: "It fails on such lists and maps."
          symptom: "failed to resolve Iceberg column mapping"
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs: {reads: yes, tested: delta/collections}
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields}
        annotated-times:
          reads: no
          tested: matrix/times
          remark: "It fails on that annotation."
          symptom: "incoming: Time"
        enum-strings: {reads: yes, tested: matrix/enum}
        json-strings:
          reads: no
          tested: matrix/json
          remark: "It fails on that annotation."
          symptom: "incoming: Binary"
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary:
          reads: no
          tested: matrix/strings-as-binary
          remark: "It fails on that annotation."
          symptom: "incoming: String"
        uuids-as-binary: {reads: yes, tested: matrix/uuid}
        fixed-as-binary: {reads: yes, tested: matrix/fixed}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed:
          reads: no
          tested: matrix/delta-strings
          remark: "It fails on that encoding."
          symptom: "Decoding FixedLenByteArray"
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers:
          reads: partial
          tested: matrix/split-integers
          remark: "It fails on those of a fixed length, such as long decimals."
          symptom: "Decoding FixedLenByteArray"
        brotli: {reads: yes, tested: matrix/brotli}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}
      delta:
        delta: {reads: yes, tested: iceberg/plain}
        in-commit-timestamps: {reads: yes, tested: iceberg/plain+by-time}
        column-mapping-name:
          reads: no
          tested: iceberg/renamed
          remark: "It refuses column mapping."
          symptom: "(column mapping), which polars does not support"
        column-mapping-id:
          reads: no
          tested: iceberg/plain+by-id
          remark: "It refuses column mapping."
          symptom: "(column mapping), which polars does not support"
        deletion-vectors: {reads: yes, tested: iceberg/position_deletes}
        relative-vectors: {reads: yes, tested: iceberg/position_deletes+relative}
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening:
          reads: no
          tested: iceberg/promoted
          remark: "It refuses a table that has the feature typeWidening."
          symptom: "typeWidening"
        variant-type: {reads: yes, tested: iceberg/variant+repaired}
        absolute-paths:
          reads: no
          tested: iceberg/plain+elsewhere
          remark: "It fails on the absolute paths of local files."
          symptom: "No such file"
        columns-found-by-id:
          reads: no
          tested: iceberg/swapped+flat
          remark: "It refuses column mapping."
          symptom: "(column mapping), which polars does not support"
        fields-found-by-id:
          reads: no
          tested: iceberg/swapped
          remark: "It refuses column mapping."
          symptom: "(column mapping), which polars does not support"
        shadowed-fields:
          reads: no
          tested: iceberg/readded_in_list
          remark: "It refuses column mapping."
          symptom: "(column mapping), which polars does not support"
        respelled-columns:
          reads: wrong
          tested: matrix/capitals+delta
          remark: "It reads nulls from such a file."
          symptom: "in columns ['int32']"
        variant:
          reads: no
          tested: iceberg/variant
          remark: "It fails on the variant files that Iceberg writes."
          symptom: "LogicalType union"
        annotated-times:
          reads: no
          tested: matrix/times+delta
          remark: "It fails on that annotation."
          symptom: "incoming: Time"
        vectors-in-escaped-folder:
          reads: wrong
          tested: iceberg/position_deletes+space
          remark: "It returns the deleted rows."
          symptom: "0 rows missing and 6 extra"
        two-level-single-fields: {reads: yes, tested: matrix/single-fields+delta}
        renamed-lists: {reads: yes, tested: matrix/bag-lists+delta}
        two-level-lists: {reads: yes, tested: hudi/collections_v6+delta}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections: {reads: yes, tested: matrix/null-collections+delta}
        required-in-null-structs: {reads: yes, tested: matrix/required-fields+delta}
        far-int96-timestamps:
          reads: wrong
          tested: matrix/far-int96+delta
          remark: "It reads timestamps before 1677 or after 2262 as other times."
          symptom: "rows missing"
        unbounded-int96-timestamps:
          reads: partial
          tested: matrix/unbounded-int96+delta
          remark: "It misreads any that lie before 1677 or after 2262."
          symptom: "rows missing"
        unannotated-strings:
          reads: no
          tested: matrix/unannotated-strings+delta
          remark: "It fails on strings that lack the annotation."
          symptom: "incoming: Binary"
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings:
          reads: no
          tested: matrix/json+delta
          remark: "It fails on that annotation."
          symptom: "incoming: Binary"
        bson-values: {reads: yes, tested: matrix/bson+delta}
        strings-as-binary:
          reads: no
          tested: matrix/strings-as-binary+delta
          remark: "It fails on that annotation."
          symptom: "incoming: String"
        uuids-as-binary: {reads: yes, tested: matrix/uuid+delta}
        fixed-as-binary: {reads: yes, tested: matrix/fixed+delta}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed:
          reads: no
          tested: matrix/delta-strings+delta
          remark: "It fails on that encoding."
          symptom: "Decoding FixedLenByteArray"
        split-floats: {reads: yes, tested: matrix/split-floats+delta}
        split-integers:
          reads: partial
          tested: matrix/split-integers+delta
          remark: "It fails on those of a fixed length, such as long decimals."
          symptom: "Decoding FixedLenByteArray"
        brotli: {reads: yes, tested: matrix/brotli+delta}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw+delta}

  - name: clickhouse
    title: ClickHouse
    aliases: [chdb]
    version: "26.11"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values:
          reads: wrong
          tested: delta/partition_zeros
          remark: "It returns what the file stores, where the partition's value counts."
          symptom: "in columns ['s']"
        double-partitions: {reads: yes, tested: delta/partition_types}
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant: {reads: yes, tested: delta/variant}
        unknown-type:
          reads: no
          tested: delta/plain+void
          remark: "It refuses the type unknown."
          symptom: "Unknown Iceberg type"
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns: {reads: yes, tested: delta/overwritten}
        int96-timestamps: {reads: yes, tested: matrix/int96}
        far-int96-timestamps:
          reads: no
          tested: matrix/far-int96
          remark: "It fails on them."
          symptom: "INT96 timestamp out of range"
        unbounded-int96-timestamps:
          reads: partial
          tested: matrix/unbounded-int96
          remark: "It fails on any that lie before 1677 or after 2262."
          symptom: "INT96 timestamp out of range"
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps}
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings}
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields:
          reads: no
          tested: matrix/single-fields
          remark: "It fails on such lists."
          symptom: "CAST AS Tuple"
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists: {reads: yes, tested: hudi/collections_v6}
        unnumbered-elements: {reads: yes, tested: delta/mapped_collections}
        unnumbered-nested-elements: {reads: yes, tested: delta/mapped_nested}
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs:
          reads: partial
          tested: delta/collections
          remark: "Its lists, maps and structs cannot be null, in the source either, so it gives empty ones."
          symptom: "'ls'"
        delta-rs-files: {reads: yes, tested: delta/rs_history}
        respelled-columns:
          reads: wrong
          tested: matrix/capitals
          remark: "It reads nulls from such a file."
          symptom: "in columns ['int32']"
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier:
          reads: wrong
          tested: delta/mapping_upgrade+head
          remark: "It ignores the name mapping, and gives null."
          symptom: "in columns ['w', 'gone']"
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections:
          reads: partial
          tested: matrix/null-collections
          remark: "Its lists, maps and structs cannot be null, in the source either, so it gives empty ones."
          symptom: "in columns ['a_list', 'a_map', 'a_struct']"
        required-in-null-structs:
          reads: partial
          tested: matrix/required-fields
          remark: "Its lists, maps and structs cannot be null, in the source either, so it gives empty ones."
          symptom: "in columns ['strict_struct']"
        annotated-times:
          reads: wrong
          tested: matrix/times
          remark: "It gives seconds in place of microseconds."
          symptom: "\"time_micros\": 86399}"
        enum-strings: {reads: yes, tested: matrix/enum}
        json-strings: {reads: yes, tested: matrix/json}
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary}
        uuids-as-binary:
          reads: wrong
          tested: matrix/uuid
          remark: "It gives their text in place of their bytes."
          symptom: "in columns ['uuid_bytes']"
        fixed-as-binary:
          reads: wrong
          tested: matrix/fixed
          remark: "It drops the zero bytes at their end."
          symptom: "in columns ['fixed_bytes']"
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers: {reads: yes, tested: matrix/split-integers}
        brotli: {reads: yes, tested: matrix/brotli}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}
      delta:
        delta:
          reads: yes
          tested: iceberg/plain
          remark: "A filter on a binary column needs delta_lake_enable_engine_predicate = 0."
        in-commit-timestamps: {reads: yes, tested: iceberg/plain}
        column-mapping-name: {reads: yes, tested: iceberg/renamed}
        column-mapping-id: {reads: yes, tested: iceberg/plain+by-id}
        deletion-vectors: {reads: yes, tested: iceberg/position_deletes}
        relative-vectors: {reads: yes, tested: iceberg/position_deletes+relative}
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening: {reads: yes, tested: iceberg/promoted}
        variant-type:
          reads: no
          tested: iceberg/variant+repaired
          remark: "It refuses the type variant."
          symptom: "Unsupported Variant data type"
        absolute-paths:
          reads: no
          tested: iceberg/plain+elsewhere
          remark: "It fails on the absolute paths of local files."
          symptom: "No such file"
        columns-found-by-id:
          reads: wrong
          tested: iceberg/swapped+flat
          remark: "It goes by names, and gives null or another column's values."
          symptom: "in columns ['b', 'a']"
        fields-found-by-id:
          reads: wrong
          tested: iceberg/swapped
          remark: "It goes by names, and gives null or another column's values."
          symptom: "'s', 'l'"
        shadowed-fields:
          reads: wrong
          tested: iceberg/readded_in_list
          remark: "It gives the other field's values, such as a dropped one's."
          symptom: "in columns ['l']"
        respelled-columns:
          reads: wrong
          tested: matrix/capitals+delta
          remark: "It reads nulls from such a file."
          symptom: "in columns ['int32']"
        variant:
          reads: no
          tested: iceberg/variant
          remark: "It refuses the type variant."
          symptom: "Unsupported Variant data type"
        annotated-times:
          reads: wrong
          tested: matrix/times+delta
          remark: "It gives seconds in place of microseconds."
          symptom: "\"time_micros\": 86399}"
        vectors-in-escaped-folder: {reads: yes, tested: iceberg/position_deletes+space}
        two-level-single-fields:
          reads: no
          tested: matrix/single-fields+delta
          remark: "It fails on such lists."
          symptom: "CAST AS Tuple"
        renamed-lists: {reads: yes, tested: matrix/bag-lists+delta}
        two-level-lists: {reads: yes, tested: hudi/collections_v6+delta}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections:
          reads: partial
          tested: matrix/null-collections+delta
          remark: "Its lists, maps and structs cannot be null, in the source either, so it gives empty ones."
          symptom: "in columns ['a_list', 'a_map', 'a_struct']"
        required-in-null-structs:
          reads: partial
          tested: matrix/required-fields+delta
          remark: "Its lists, maps and structs cannot be null, in the source either, so it gives empty ones."
          symptom: "in columns ['strict_struct']"
        far-int96-timestamps:
          reads: no
          tested: matrix/far-int96+delta
          remark: "It fails on them."
          symptom: "INT96 timestamp out of range"
        unbounded-int96-timestamps:
          reads: partial
          tested: matrix/unbounded-int96+delta
          remark: "It fails on any that lie before 1677 or after 2262."
          symptom: "INT96 timestamp out of range"
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings+delta}
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings: {reads: yes, tested: matrix/json+delta}
        bson-values: {reads: yes, tested: matrix/bson+delta}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary+delta}
        uuids-as-binary:
          reads: wrong
          tested: matrix/uuid+delta
          remark: "It gives their text in place of their bytes."
          symptom: "in columns ['uuid_bytes']"
        fixed-as-binary:
          reads: wrong
          tested: matrix/fixed+delta
          remark: "It drops the zero bytes at their end."
          symptom: "in columns ['fixed_bytes']"
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings+delta}
        split-floats: {reads: yes, tested: matrix/split-floats+delta}
        split-integers: {reads: yes, tested: matrix/split-integers+delta}
        brotli: {reads: yes, tested: matrix/brotli+delta}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw+delta}

  - name: pyiceberg
    title: PyIceberg
    aliases: [iceberg-python]
    only: iceberg
    version: "0.12.0"
    cells:
      iceberg:
        iceberg-v2: {reads: yes, tested: delta/plain}
        iceberg-v3: {reads: yes, tested: delta/plain+v3}
        name-mapping: {reads: yes, tested: delta/mapping_upgrade}
        partition-values-in-metadata: {reads: yes, tested: delta/rs_partitions}
        stored-partition-values:
          reads: wrong
          tested: delta/partition_zeros
          remark: "It returns what the file stores, where the partition's value counts."
          symptom: "in columns ['s']"
        double-partitions:
          reads: wrong
          tested: delta/partition_types
          remark: "It rounds them to floats, so filters on them lose rows."
          symptom: "rows missing"
        position-deletes: {reads: yes, tested: delta/restore}
        deletion-vectors: {reads: yes, tested: delta/restore+v3}
        variant:
          reads: no
          tested: delta/variant
          remark: "It cannot load a table that has a variant column."
          symptom: "Unsupported field type: 'variant'"
        unknown-type: {reads: yes, tested: delta/plain+void}
        timestamp-ntz: {reads: yes, tested: delta/edge_statistics+ntz}
        retyped-columns:
          reads: partial
          tested: delta/overwritten
          remark: "It fails on filters over the column in snapshots from before its type changed."
          symptom: "filter"
        int96-timestamps: {reads: yes, tested: delta/no_statistics}
        far-int96-timestamps:
          reads: wrong
          tested: matrix/far-int96
          remark: "It reads timestamps before 1677 or after 2262 as other times."
          symptom: "rows missing"
        unbounded-int96-timestamps:
          reads: partial
          tested: matrix/unbounded-int96
          remark: "It misreads any that lie before 1677 or after 2262."
          symptom: "rows missing"
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps}
        unannotated-strings:
          reads: partial
          tested: matrix/unannotated-strings
          remark: "It fails when it filters on such a column."
          symptom: "filter: TypeError"
        unsigned-integers: {reads: yes, tested: matrix/unsigned}
        two-level-single-fields: {reads: yes, tested: matrix/single-fields}
        renamed-lists: {reads: yes, tested: matrix/bag-lists}
        older-lists-converted: {reads: yes, tested: matrix/bags-in-maps}
        two-level-lists: {reads: yes, tested: hudi/collections_v6}
        unnumbered-elements: {reads: yes, tested: delta/mapped_collections}
        unnumbered-nested-elements: {reads: yes, tested: delta/mapped_nested}
        renamed-map-entries: {reads: yes, tested: matrix/map-entries}
        null-lists-of-structs:
          reads: wrong
          tested: delta/collections
          remark: "It reads a null list of structs as an empty one."
          symptom: "in columns ['ls']"
        delta-rs-files:
          reads: partial
          tested: delta/rs_history
          remark: "It can fail on the strings of files that delta-rs rewrote, and its filters for NaN skip them."
          symptom: "string_view"
        respelled-columns: {reads: yes, tested: matrix/capitals}
        renamed-columns: {reads: yes, tested: delta/mapping_upgrade}
        columns-renamed-earlier: {reads: yes, tested: delta/mapping_upgrade+head}
        floats-as-doubles: {reads: yes, tested: matrix/widened}
        null-collections: {reads: yes, tested: matrix/null-collections}
        required-in-null-structs:
          reads: wrong
          tested: matrix/required-fields
          remark: "It misses the rows of a null struct when it filters for nulls in such a field."
          symptom: "filter: 1 rows missing"
        annotated-times:
          reads: no
          tested: matrix/times
          remark: "It fails on that annotation."
          symptom: "Cannot promote time to long"
        enum-strings:
          reads: partial
          tested: matrix/enum
          remark: "It fails when it filters on such a column."
          symptom: "filter: TypeError"
        json-strings: {reads: yes, tested: matrix/json}
        bson-values: {reads: yes, tested: matrix/bson}
        strings-as-binary:
          reads: partial
          tested: matrix/strings-as-binary
          remark: "It fails when it filters on such a column."
          symptom: "filter: TypeError"
        uuids-as-binary:
          reads: no
          tested: matrix/uuid
          remark: "It fails on such a column."
          symptom: "Cannot promote fixed"
        fixed-as-binary:
          reads: no
          tested: matrix/fixed
          remark: "It fails on such a column."
          symptom: "Cannot promote fixed"
        binary-decimals: {reads: yes, tested: matrix/binary-decimals}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans}
        delta-encodings: {reads: yes, tested: matrix/delta-integers}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings}
        split-floats: {reads: yes, tested: matrix/split-floats}
        split-integers: {reads: yes, tested: matrix/split-integers}
        brotli: {reads: yes, tested: matrix/brotli}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw}
      delta:
        delta:
          reads: no
          tested: iceberg/plain+elsewhere
          remark: "It reads only Iceberg."
          symptom: "version-hint.text"

  - name: delta-rs
    title: delta-rs
    aliases: [deltalake]
    only: delta
    version: "1.7.0"
    cells:
      iceberg:
        iceberg-v2:
          reads: no
          tested: delta/plain
          remark: "It reads only Delta."
          symptom: "TableNotFoundError"
        iceberg-v3:
          reads: no
          tested: delta/plain+v3
          remark: "It reads only Delta."
          symptom: "TableNotFoundError"
      delta:
        delta: {reads: yes, tested: iceberg/plain}
        in-commit-timestamps: {reads: yes, tested: iceberg/plain+by-time}
        column-mapping-name:
          reads: yes
          tested: iceberg/renamed
          remark: "Read through QueryBuilder: its Arrow reader refuses column mapping and deletion vectors."
        column-mapping-id:
          reads: yes
          tested: iceberg/swapped
          remark: "Read through QueryBuilder: its Arrow reader refuses column mapping and deletion vectors."
        deletion-vectors:
          reads: yes
          tested: iceberg/position_deletes
          remark: "Read through QueryBuilder: its Arrow reader refuses column mapping and deletion vectors."
        relative-vectors: {reads: yes, tested: iceberg/position_deletes+relative}
        timestamp-ntz: {reads: yes, tested: iceberg/edge_statistics+ntz}
        type-widening:
          reads: no
          tested: iceberg/promoted
          remark: "It refuses a table that has the feature typeWidening."
          symptom: "TypeWidening"
        variant-type: {reads: yes, tested: iceberg/variant}
        absolute-paths: {reads: yes, tested: iceberg/plain+elsewhere}
        columns-found-by-id: {reads: yes, tested: iceberg/swapped+flat}
        fields-found-by-id: {reads: yes, tested: iceberg/swapped}
        shadowed-fields:
          reads: wrong
          tested: iceberg/readded_in_list
          remark: "It can give the other field's values, such as a dropped one's."
          symptom: "in columns ['l']"
        respelled-columns:
          reads: wrong
          tested: matrix/capitals+delta
          remark: "It reads nulls from such a file."
          symptom: "in columns ['int32']"
        variant: {reads: yes, tested: iceberg/variant}
        annotated-times: {reads: yes, tested: matrix/times+delta}
        vectors-in-escaped-folder: {reads: yes, tested: iceberg/position_deletes+space}
        two-level-single-fields: {reads: yes, tested: matrix/single-fields+delta}
        renamed-lists: {reads: yes, tested: matrix/bag-lists+delta}
        two-level-lists: {reads: yes, tested: hudi/collections_v6+delta}
        millis-timestamps: {reads: yes, tested: matrix/millis-timestamps+delta}
        null-collections: {reads: yes, tested: matrix/null-collections+delta}
        required-in-null-structs:
          reads: wrong
          tested: matrix/required-fields+delta
          remark: "It misses the rows of a null struct when it filters for nulls in such a field."
          symptom: "filter: 1 rows missing"
        far-int96-timestamps: {reads: yes, tested: matrix/far-int96+delta}
        unbounded-int96-timestamps: {reads: yes, tested: matrix/unbounded-int96+delta}
        unannotated-strings: {reads: yes, tested: matrix/unannotated-strings+delta}
        unsigned-integers: {reads: yes, tested: matrix/unsigned+delta}
        enum-strings: {reads: yes, tested: matrix/enum+delta}
        json-strings: {reads: yes, tested: matrix/json+delta}
        bson-values: {reads: yes, tested: matrix/bson+delta}
        strings-as-binary: {reads: yes, tested: matrix/strings-as-binary+delta}
        uuids-as-binary: {reads: yes, tested: matrix/uuid+delta}
        fixed-as-binary: {reads: yes, tested: matrix/fixed+delta}
        binary-decimals: {reads: yes, tested: matrix/binary-decimals+delta}
        rle-booleans: {reads: yes, tested: matrix/rle-booleans+delta}
        delta-encodings: {reads: yes, tested: matrix/delta-integers+delta}
        delta-encoded-fixed: {reads: yes, tested: matrix/delta-strings+delta}
        split-floats: {reads: yes, tested: matrix/split-floats+delta}
        split-integers: {reads: yes, tested: matrix/split-integers+delta}
        brotli: {reads: yes, tested: matrix/brotli+delta}
        lz4-raw: {reads: yes, tested: matrix/lz4-raw+delta}
