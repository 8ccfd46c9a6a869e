package verify

import (
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// quirk is a way of storing a column that one format's engines read differently
// from the other's, although both find it in the same place.
type quirk struct {
	*column
	detail string
	// acceptedAs is the decision that allows it, or empty where the rows differ.
	acceptedAs finding.Code
}

// quirksOf takes a column that both tables read from the node.
func quirksOf(p *pair, c *column, node *history.Node, layout *history.Layout) (quirks []quirk) {
	add := func(holds bool, acceptedAs finding.Code, detail string) {
		if holds {
			quirks = append(quirks, quirk{c, fmt.Sprintf(detail, c.path), acceptedAs})
		}
	}
	toIceberg := p.target.Format == history.Iceberg
	add(p.source.Format == history.Hudi && node.Type.Kind == history.Float && c.fields[sourceSide].Type.Kind == history.Double, "",
		"The file stores %q as float. Hudi widens it through its decimal digits, and the target's readers bit by bit.")
	add(toIceberg && node.Unit == history.Millis && node.Repetition == 0, finding.FiltersLoseRows,
		"The file stores %q in milliseconds, so filters on it lose rows in Iceberg's Java reader.")
	add(toIceberg && (node.TwoLevel || layout.HasIDs && node.HasUnnumberedValues()), finding.ColumnUnreadable,
		"The file stores %q in a form on which Iceberg's Java reader fails.")
	add(p.target.Format == history.Delta && node.Type.Kind == history.Variant, finding.ColumnUnreadable,
		"The file annotates %q as VARIANT, on which Spark's Delta reader fails.")
	return quirks
}

// checkQuirks holds a file to what a plan that had read its footer would have blocked or asked about.
func (in *inspection) checkQuirks(ctx context.Context) error {
	for _, q := range in.binding.quirks {
		_, constant := in.constant(sourceSide, q.column)
		switch {
		case constant || slices.ContainsFunc(in.accepted, func(n Note) bool { return n.Code == string(q.acceptedAs) }):
		case q.acceptedAs != "" && !in.ours():
			in.note("reader-fault", q.detail)
		default:
			in.report(problem{kind: kindColumn, column: q.path, rows: in.liveRows(sourceSide), detail: q.detail})
		}
	}
	return in.checkCalendar(ctx)
}

// checkCalendar finds the values that Spark converts when it reads Delta or Hudi, and not Iceberg.
func (in *inspection) checkCalendar(ctx context.Context) error {
	if !in.facts.seldom().legacyCalendar || (in.source.Format == history.Iceberg) == (in.target.Format == history.Iceberg) {
		return nil
	}
	if err := in.readFooter(ctx); err != nil {
		return err
	}
	columns, err := in.footer.LegacyColumns(ctx, in.store, in.record.path, in.schemas.of[sourceSide], nil)
	for _, legacy := range columns {
		in.report(problem{
			kind: kindColumn, column: legacy.Path,
			detail: fmt.Sprintf("The file holds very old values of %q in Spark's legacy calendar, which Iceberg's readers take for other days.", legacy.Path),
		})
	}
	return err
}
