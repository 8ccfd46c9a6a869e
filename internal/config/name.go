package config

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/option"
	"github.com/xlate-tables/xlate/internal/targets"
)

var unsafeInName = regexp.MustCompile(`[^a-z0-9_]+`)

// Name names a table's files in a folder of plans. It follows from the source
// and the destination, so that it, and with it the shard, depend on no other table.
func (t Table) Name() string { return FileName(ShortName(t.Source), t.Destination) }

// FileName makes a name that any store takes. It shows a label, and differs for each identity.
func FileName(label, identity string) string {
	const longestName = 48
	name := strings.Trim(unsafeInName.ReplaceAllString(strings.ToLower(label), "-"), "-")
	return strings.TrimPrefix(name[:min(len(name), longestName)]+"-"+Digest([]byte(identity)), "-")
}

// Digest is short enough for a file's name.
func Digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:6])
}

// Single returns the entry of a table that was named without a config.
func Single(request option.Request) (Table, error) {
	table := Table{Values: option.Values{Request: request}}
	if err := table.Normalise(targets.Names()); err != nil {
		return table, err
	}
	source, err := parseRef(table.Source, ".")
	if err != nil {
		return table, err
	}
	table.Source = source.String()
	target := targets.Default(rootOf(table.Source), history.Format(table.To))
	if table.Target != "" {
		target, err = parseRef(table.Target, ".")
		table.Target = target.String()
		target.Format = history.Format(table.To)
	}
	table.Destination = target.String()
	return table, err
}
