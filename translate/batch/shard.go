package batch

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"github.com/xlate-tables/xlate/plans"
)

// Shard is one of Count parts of a batch. The zero Shard is the whole.
type Shard struct{ Index, Count uint64 }

// ParseShard reads I/N. Shard N is shard 0, so that jobs may count from 0 or from 1.
func ParseShard(text string) (Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, badIndex := strconv.ParseUint(strings.TrimSpace(first), 10, 32)
	count, badCount := strconv.ParseUint(strings.TrimSpace(second), 10, 32)
	if badIndex != nil || badCount != nil || count == 0 || index > count {
		return Shard{}, fmt.Errorf("%w: the shard is %q; give I/N, such as 0/4, and run one job for each I from 0 to N-1", plans.ErrUsage, text)
	}
	return Shard{index, count}, nil
}

func (s Shard) String() string {
	if s.Count == 0 {
		return ""
	}
	return fmt.Sprintf("%d/%d", s.Index, s.Count)
}

// whole is the normal form of the zero Shard.
var whole = Shard{Index: 0, Count: 1}

// normal is equal for shards that have the same tables.
func (s Shard) normal() Shard {
	if s.Count == 0 {
		return whole
	}
	return Shard{s.Index % s.Count, s.Count}
}

func (s Shard) has(name string) bool { return s.Count == 0 || shardOf(name, s.Count) == s.normal() }

// shardOf must never change its answers: jobs of two releases may share a batch.
func shardOf(name string, count uint64) Shard {
	sum := sha256.Sum256([]byte(name))
	return Shard{binary.BigEndian.Uint64(sum[:]) % count, count}
}
