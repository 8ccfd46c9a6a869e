package timeline

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/tables"
)

// query returns a Spark expression that reads a version. It is not SQL, which cannot name most
// formats' tables by path, and it names the version, not the time, which readers round and zone differently.
func (s *side) query(v *Version) (query, caveat string) {
	table := s.Table()
	format, _ := tables.SourceFormat(table.Format) // which has opened it
	reading, _ := tables.Options{Options: s.options}.ForSource()
	travel := format.Travel(v.Version, v == &s.versions[len(s.versions)-1], reading)
	options := ""
	caveat = travel.Caveat
	for _, option := range travel.Options {
		options += fmt.Sprintf(".option(%s, %s)", literal(option.Key), literal(option.Value))
	}
	if name, inCatalog := strings.CutPrefix(table.Ref, "catalog://"); inCatalog {
		return fmt.Sprintf("spark.read%s.table(%s)", options, literal(identifier(name))), caveat
	}
	location := strings.TrimPrefix(table.Ref, string(table.Format)+":")
	unhinted := slices.ContainsFunc(table.Issues, func(issue history.Issue) bool { return issue.Code == finding.HeadInferred })
	if unhinted {
		location = table.MetadataFile // Spark finds a folder's head only through a version hint
	}
	return fmt.Sprintf("spark.read.format(%s)%s.load(%s)", literal(string(table.Format)), options, literal(location)), caveat
}

// identifier turns CATALOG/namespace.table into Spark's name for it.
func identifier(name string) string {
	catalog, table, _ := strings.Cut(name, "/")
	parts := append([]string{catalog}, strings.Split(table, ".")...)
	for i, part := range parts {
		parts[i] = "`" + strings.ReplaceAll(part, "`", "``") + "`"
	}
	return strings.Join(parts, ".")
}

// literal quotes text with only the escapes that Python and Scala share.
func literal(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case !unicode.IsPrint(r) && utf16.RuneLen(r) == 1:
			fmt.Fprintf(&out, `\u%04x`, r)
		default:
			out.WriteRune(r)
		}
	}
	return `"` + out.String() + `"`
}
