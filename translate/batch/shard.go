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

// has must never change its answers: jobs of two releases may share a batch.
func (s Shard) has(name string) bool {
	sum := sha256.Sum256([]byte(name))
	return s.Count == 0 || binary.BigEndian.Uint64(sum[:])%s.Count == s.Index%s.Count
}
