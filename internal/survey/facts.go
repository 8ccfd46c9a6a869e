package survey

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/storage"
)

// facts is what a survey keeps of a live file.
type facts struct {
	layout *history.Layout // nil if its footer was not read
	traits []Trait
	fault  error
	// wrongSize and wrongStats say how the source's metadata is mistaken.
	wrongSize, wrongStats string
}

func (s *surveyor) factsOf(p *probe) *facts {
	f := &facts{fault: p.fault}
	if _, inside := storage.Relative(s.root, p.file.Path); !inside {
		f.traits = append(f.traits, Trait{Name: TraitOutside})
	}
	if p.fault != nil {
		return f
	}
	if p.file.Deletes != nil && (p.deleted == nil || !p.deleted.IsEmpty()) {
		f.traits = append(f.traits, Trait{Name: TraitDeletes})
	}
	if p.file.Recipe != nil {
		f.traits = append(f.traits, Trait{Name: TraitRecipe})
	}
	if p.size != p.file.Size {
		f.wrongSize = fmt.Sprintf("The source gives %s %d bytes; it has %d.", p.file.Path, p.file.Size, p.size)
	}
	if p.footer != nil {
		f.layout = p.footer.Layout
		s.checkFooter(p, f)
	}
	if f.fault == nil {
		f.traits = append(f.traits, s.scope.Inspect(p.schema, p.file, p.footer)...)
		f.traits = append(f.traits, nullPartitions(p.schema, p.file)...)
	}
	return f
}

func (s *surveyor) checkFooter(p *probe, f *facts) {
	buffer := statsBuffers.Get().(*statsBuffer)
	defer statsBuffers.Put(buffer)
	f.fault = s.readStored(p, buffer)
	if f.fault != nil {
		return
	}
	if p.file.Rows >= 0 && p.file.Rows != p.footer.Rows {
		f.wrongStats = fmt.Sprintf("The source gives %s %d rows; it has %d.", p.file.Path, p.file.Rows, p.footer.Rows)
	}
	buffer.claimed = buffer.claimed[:0]
	if p.file.Stats != nil {
		buffer.claimed = p.file.Stats.AppendTo(buffer.claimed)
	}
	stored, claimed := buffer.stored, buffer.claimed
	columns := s.columnsOf(p.schema)
	next := 0
	if f.wrongStats == "" && !sameColumns(stored, claimed) {
		f.wrongStats = claimOfAbsentValues(p, claimed, columns)
	}
	at := -1
	for i := range stored {
		actual := &stored[i]
		at = columns.Find(actual.Key, at)
		if _, constant := p.file.Constant(actual.Key); constant {
			continue
		}
		column := &columns.Values[at]
		claim := findStats(claimed, actual.Key, &next)
		if f.wrongStats == "" && contradicts(actual, claim, column.Parent == nil) {
			f.wrongStats = fmt.Sprintf("The source's statistics for column %s do not hold for %s.", column.Path, p.file.Path)
		}
		// Below an optional struct, the count includes the rows where that is null.
		if column.neverNull && (actual.Nulls > 0 || actual.Nulls < 0 && claim.Nulls != 0) {
			f.traits = append(f.traits, Trait{Name: TraitNulls, Key: column.Key})
		}
	}
	for _, use := range s.features.OfFile(p.schema, p.footer, claimed) {
		f.traits = append(f.traits, Trait{Name: use.Feature, Key: use.Key})
	}
}

func sameColumns(stored []parquetfile.ColumnStats, claimed []history.ColumnStats) bool {
	same := len(stored) == len(claimed)
	for i := 0; same && i < len(stored); i++ {
		same = stored[i].Key == claimed[i].Key
	}
	return same
}

// claimOfAbsentValues describes statistics that give values to a column that
// the file lacks, and that is therefore null. It is empty if none do.
func claimOfAbsentValues(p *probe, claimed []history.ColumnStats, columns *checkedColumns) string {
	nodes := p.footer.Bind(p.schema)
	for _, claim := range claimed {
		if nodes[claim.Key] != nil || claim.Nulls < 0 || claim.Nulls >= p.footer.Rows {
			continue
		}
		_, constant := p.file.Constant(claim.Key)
		if at := columns.Find(claim.Key, -1); at >= 0 && !constant && columns.Values[at].Default.IsNull() {
			return fmt.Sprintf("The source's statistics give values to column %s, which %s lacks.", columns.Values[at].Path, p.file.Path)
		}
	}
	return ""
}

// findStats searches from where the last search ended, because statistics
// usually come in the schema's order.
func findStats(stats []history.ColumnStats, key string, next *int) *history.ColumnStats {
	for range stats {
		if *next == len(stats) {
			*next = 0
		}
		found := &stats[*next]
		*next++
		if found.Key == key {
			return found
		}
	}
	return &noClaim
}

var noClaim = history.ColumnStats{Nulls: history.Unknown}

// contradicts reports whether a footer proves the source's statistics wrong.
// Below a struct, writers differ on whether a null parent counts as a null.
func contradicts(actual *parquetfile.ColumnStats, claim *history.ColumnStats, topLevel bool) bool {
	nullsDiffer := claim.Nulls >= 0 && actual.Nulls >= 0 && claim.Nulls != actual.Nulls
	if nullsDiffer && (topLevel || claim.Nulls == 0 || claim.Nulls > actual.Nulls) {
		return true
	}
	if actual.Lower.IsNull() {
		return false
	}
	lower, upper := actual.Lower, actual.Upper
	if actual.Loose {
		lower, upper = upper, lower // loose bounds prove only that some value lies between them
	}
	return !claim.Lower.IsNull() && claim.Lower.Compare(lower) > 0 || !claim.Upper.IsNull() && claim.Upper.Compare(upper) < 0
}

// checkCalendar may read a column, where nothing else says how old its values are.
func (s *surveyor) checkCalendar(ctx context.Context, p *probe, f *facts) error {
	if f.fault != nil || p.footer == nil || !p.footer.UsesLegacyCalendar() {
		return nil
	}
	var claims []history.ColumnStats
	if p.file.Stats != nil && f.wrongStats == "" {
		claims = p.file.Stats.AppendTo(nil)
	}
	columns, err := p.footer.LegacyColumns(ctx, s.store, p.file.Path, p.schema, claims)
	for _, column := range columns {
		f.traits = append(f.traits, Trait{Name: TraitLegacyCalendar, Key: column.Key})
	}
	if errors.Is(err, history.ErrDamaged) {
		f.fault = err
		err = nil
	}
	return err
}

type checkedColumns = history.Keyed[checkedColumn]

type checkedColumn struct {
	history.Column
	// neverNull means that the column and all that holds it are required.
	neverNull bool
}

func (s *surveyor) columnsOf(schema *history.Schema) *checkedColumns {
	if known, ok := s.schemaColumns.Load(schema); ok {
		return known.(*checkedColumns)
	}
	columns := new(checkedColumns)
	for column := range schema.Columns() {
		inRequired := column.Parent == nil || columns.Values[columns.Find(column.Parent.Key, -1)].neverNull
		columns.Add(column.Key, checkedColumn{column, column.Required && inRequired})
	}
	s.schemaColumns.Store(schema, columns)
	return columns
}

// nullPartitions finds the required columns that a file's partition values make null.
func nullPartitions(schema *history.Schema, file *history.File) (traits []Trait) {
	for _, partition := range file.Partition {
		if !partition.Value.IsNull() || partition.Transform != history.Identity {
			continue
		}
		if slices.ContainsFunc(schema.Fields, func(f history.Field) bool { return f.Key == partition.Key && f.Required }) {
			traits = append(traits, Trait{Name: TraitNulls, Key: partition.Key})
		}
	}
	return traits
}
