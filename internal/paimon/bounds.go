package paimon

import (
	"math"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/paimon/records"
)

// bounds are what a manifest list says of the partitions and buckets in a manifest. Any may be absent, or wrong.
type bounds struct {
	minPartition, maxPartition string
	minBucket, maxBucket       int64
}

func boundsOf(r avroRecord) bounds {
	stats := recordOf(r.optional("_PARTITION_STATS"), r.fault)
	minPartition, _ := stats.optional("_MIN_VALUES").Bytes()
	maxPartition, _ := stats.optional("_MAX_VALUES").Bytes()
	minBucket, hasMin := r.optional("_MIN_BUCKET").Integer()
	maxBucket, hasMax := r.optional("_MAX_BUCKET").Integer()
	if !hasMin || !hasMax {
		minBucket, maxBucket = math.MinInt64, math.MaxInt64
	}
	return bounds{string(minPartition), string(maxPartition), minBucket, maxBucket}
}

// partitionValues is nil for a row that cannot be decoded.
func (s *tableSchema) partitionValues(row string) []history.Value {
	values, _ := decodeRow([]byte(row), s.typesOf(s.partition))
	return values
}

// bucketSet has each bucket's partitionValues, with null for those that share its folder.
// The bounds then allow every manifest that may list a file of the bucket's folder.
type bucketSet map[bucketID][]history.Value

func (set bucketSet) add(bucket bucketID, schema *tableSchema) {
	if _, has := set[bucket]; has {
		return
	}
	values := schema.partitionValues(bucket.partition)
	for i, value := range values {
		if schema.partition[i].Type.Kind == history.String && (isBlank(value.Bytes()) || value.Bytes() == schema.nullFolder()) {
			values[i] = history.Value{}
		}
	}
	set[bucket] = values
}

// within returns those of the buckets that the bounds allow. What is null or malformed rules nothing out.
// Stamps vouch that it allows each of a manifest's own buckets, so a stricter rule needs a new stampTotals.
func (set bucketSet) within(b bounds, schema *tableSchema) (allowed []bucketID) {
	low, high := schema.partitionValues(b.minPartition), schema.partitionValues(b.maxPartition)
	for bucket, values := range set {
		if b.minBucket <= bucket.number && bucket.number <= b.maxBucket && !anyBelow(values, low) && !anyBelow(high, values) {
			allowed = append(allowed, bucket)
		}
	}
	return allowed
}

func anyBelow(values, limits []history.Value) bool {
	for i := range min(len(values), len(limits)) {
		if !values[i].IsNull() && !limits[i].IsNull() && records.Compare(values[i:i+1], limits[i:i+1]) < 0 {
			return true
		}
	}
	return false
}

func (b bounds) holdFor(entries []entry, schema *tableSchema) bool {
	buckets := bucketSet{}
	for _, e := range entries {
		buckets.add(e.bucket, schema)
	}
	return len(buckets.within(b, schema)) == len(buckets)
}
