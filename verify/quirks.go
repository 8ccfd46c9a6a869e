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
	// sameRows means that the readers that accept the file give the right rows, though no decision allows it.
	sameRows bool
}

// quirksOf takes a column that both tables read from the node.
func quirksOf(p *pair, c *column, node *history.Node, layout *history.Layout) (quirks []quirk) {
	source, target := &p.source.facts.Readers, &p.target.facts.Readers
	widened := node.Type.Kind == history.Float && c.fields[sourceSide].Type.Kind == history.Double
	if widened && source.WidenFloatsByDigits != target.WidenFloatsByDigits {
		const detail = "The file stores %q as float. %s widens it through its decimal digits, and the %s's readers bit by bit."
		byDigits := sourceSide
		if target.WidenFloatsByDigits {
			byDigits = targetSide
		}
		quirks = append(quirks, quirk{column: c, detail: fmt.Sprintf(detail, c.path, p.table(byDigits).facts.Name, byDigits.other())})
	}
	for _, fault := range target.Faults {
		if fault.Affects(node, layout) {
			quirks = append(quirks, quirk{column: c, detail: fmt.Sprintf(fault.Detail, c.path), acceptedAs: fault.AcceptedAs})
		}
	}
	return quirks
}

// isNarrower reports whether readers must widen a stored number or date. All integers of up to 32 bits are stored alike.
func isNarrower(node *history.Node, as history.Type) bool {
	stored := node.Type
	isInt32 := node.Fits(history.Type{Kind: history.Int})
	switch as.Kind {
	case history.Long:
		return isInt32
	case history.Double:
		return isInt32 || stored.Kind == history.Float
	case history.Decimal:
		return isInt32 || stored.Kind == history.Long || stored.Kind == history.Decimal && stored.Precision < as.Precision
	case history.TimestampNTZ:
		return stored.Kind == history.Date
	default:
		return false
	}
}

func undeclaredWidening(c *column, node *history.Node) quirk {
	const detail = "The file stores %q as %s. The target calls it %s without declaring typeWidening, so its readers need not convert it."
	return quirk{column: c, detail: fmt.Sprintf(detail, c.path, node.Type, c.fields[targetSide].Type), sameRows: true}
}

// reusedName finds another column under the physical name of one that the target maps by id.
func (b *binding) reusedName(c *column, layout *history.Layout) []quirk {
	siblings := layout.Nodes
	if c.parent != nil {
		holder := b.node(targetSide, c.parent)
		if holder == nil || holder.Type.Kind != history.Struct {
			return nil
		}
		siblings = holder.Children
	}
	physical := c.fields[targetSide].Physical
	if other := layout.NamedInAnyCase(siblings, physical); other == nil || other == b.node(targetSide, c) {
		return nil
	}
	const detail = "The target gives %q the physical name %q, which is another column's in the file. " +
		"Spark filters by that name, and loses rows. Translate the table again."
	return []quirk{{column: c, detail: fmt.Sprintf(detail, c.path, physical)}}
}

// checkQuirks holds a file to what a plan that had read its footer would have blocked or asked about.
func (in *inspection) checkQuirks(ctx context.Context) error {
	for _, q := range in.binding.quirks {
		_, constant := in.constant(sourceSide, q.column)
		switch {
		case constant || slices.ContainsFunc(in.accepted, func(n Note) bool { return n.Code == string(q.acceptedAs) }):
		case (q.acceptedAs != "" || q.sameRows) && !in.byXlate():
			in.note(NoteReaderFault, q.detail)
		default:
			in.report(problem{kind: KindColumn, column: q.path, rows: in.liveRows(sourceSide), detail: q.detail})
		}
	}
	return in.checkCalendar(ctx)
}

// checkCalendar finds the values that Spark converts when it reads one of the tables, and not the other.
func (in *inspection) checkCalendar(ctx context.Context) error {
	source, target := in.source.facts, in.target.facts
	if !in.info.extras().legacyCalendar || source.Readers.ConvertLegacyCalendar == target.Readers.ConvertLegacyCalendar {
		return nil
	}
	unconverted := target.Name
	if target.Readers.ConvertLegacyCalendar {
		unconverted = source.Name
	}
	if err := in.readFooter(ctx); err != nil {
		return err
	}
	columns, err := in.footer.LegacyColumns(ctx, in.store, in.record.path, in.schemas.of[sourceSide], nil)
	const detail = "The file holds very old values of %q in Spark's legacy calendar, which %s's readers take for other days."
	for _, legacy := range columns {
		in.report(problem{kind: KindColumn, column: legacy.Path, detail: fmt.Sprintf(detail, legacy.Path, unconverted)})
	}
	return err
}
