package verify

import (
	"encoding/binary"
	"fmt"
	"strconv"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
	"github.com/xlate-tables/xlate/internal/rows"
)

// promise is something that a table's metadata says of a column's values in a
// file, and on which readers rely without looking.
type promise struct {
	*column
	// by made the promise, and the values are those that readBy gives.
	by, readBy side
	// A promise is either stats, or that transform takes every value to partition.
	stats     history.ColumnStats
	transform partitionTransform
	partition history.Value
	required  bool

	node     *history.Node
	constant history.Value // where node is nil
	convert  rows.Conversion
	// nanSorts means that the readers take an upper bound to rule out NaN.
	nanSorts bool
	seen     tally
}

// tally is what the values turned out to be.
type tally struct {
	nulls, liveNulls, nans, liveNaNs int64
	// below, above and strays count live rows; broken lists the first few.
	below, above, strays int64
	broken               []uint64
	// excused means that some rows would tell against the promise, were they not deleted.
	excused bool
}

// promises returns those of the file's statistics, and the others.
func (in *inspection) promises() (stats, others []promise) {
	stats = in.scratch.promises[:0]
	defer func() { in.scratch.promises = stats }()
	for _, at := range bothSides {
		file := in.files[at]
		checked := at == targetSide || in.symmetric()
		if file.Stats != nil && checked && in.options.Depth != Metadata {
			in.scratch.columns = file.Stats.AppendTo(in.scratch.columns[:0])
			for _, s := range in.scratch.columns {
				if c := in.schemas.byKey[at][s.Key]; c != nil && !c.repeated {
					stats = in.appendPromise(stats, promise{column: c, by: at, readBy: at, stats: s})
				}
			}
		}
		for _, p := range file.Partition {
			c := in.schemas.byKey[at][p.Key]
			if c == nil || !c.shared() {
				continue
			}
			next := promise{column: c, by: at, readBy: at, transform: parseTransform(p.Transform), partition: p.Value}
			if _, inBoth := in.constant(at.other(), c); p.Transform == history.Identity && !inBoth {
				next.readBy = at.other()
				others = in.appendPromise(others, next)
			} else if p.Transform != history.Identity && checked && in.options.Depth != Metadata {
				others = in.appendPromise(others, next)
			}
		}
	}
	if in.options.Depth != Metadata {
		for _, c := range in.binding.required {
			others = in.appendPromise(others, promise{column: c, by: targetSide, readBy: targetSide, required: true, stats: history.ColumnStats{NaNs: history.Unknown}})
		}
	}
	return stats, others
}

func (in *inspection) appendPromise(list []promise, p promise) []promise {
	wanted := p.fields[p.readBy].Type
	if wanted.Kind.Nested() || wanted.Kind == history.Variant || wanted.Kind == history.Void {
		return list
	}
	if p.node, p.constant = in.origin(p.readBy, p.column); p.node != nil {
		if p.convert = rows.ConversionOf(p.node, wanted); p.node.Leaf < 0 || p.convert.Name == "" && !p.node.Fits(wanted) && p.transform.name == "" {
			return list // compareColumns reports it
		}
	}
	p.nanSorts = in.table(p.by).facts.Readers.MaxExcludesNaN
	return append(list, p)
}

// promisesDigest lets a file that is listed again skip what it has already shown.
func promisesDigest(promises []promise) digest {
	var sum digest
	key := make([]byte, 0, 256)
	for i := range promises {
		p := &promises[i]
		key = key[:0]
		for _, value := range [...]history.Value{p.constant, p.stats.Lower, p.stats.Upper, p.partition} {
			key = value.AppendPacked(key)
		}
		key = binary.AppendVarint(binary.AppendVarint(appendText(appendText(key, p.transform.name), p.convert.Name), p.stats.Nulls), p.stats.NaNs)
		if p.node != nil {
			key = binary.AppendVarint(key, int64(p.node.Leaf))
		}
		sum = sum.plus(digestOf(key))
	}
	return sum
}

// borneOutBy reports whether a footer alone shows that the promise is kept.
func (p *promise) borneOutBy(footer parquetfile.Stats, rowCount int64) bool {
	lower, upper := p.convert.Apply(footer.Lower), p.convert.Apply(footer.Upper)
	if p.transform.name != "" {
		if p.partition.IsNull() {
			return footer.Nulls == rowCount || p.transform.library == nil
		}
		// Footers leave NaN out, and buckets do not keep order.
		ordered := p.node.Physical != history.PhysicalFloat && p.node.Physical != history.PhysicalDouble && (p.transform.keepsOrder() || lower == upper)
		return ordered && footer.Nulls == 0 && !lower.IsNull() && p.fits(lower) && p.fits(upper)
	}
	return (p.stats.Nulls == history.Unknown || p.stats.Nulls == footer.Nulls) && (footer.Nulls == rowCount ||
		(p.stats.Lower.IsNull() || !lower.IsNull() && p.stats.Lower.Compare(lower) <= 0) &&
			(p.stats.Upper.IsNull() || !upper.IsNull() && p.stats.Upper.Compare(upper) >= 0))
}

func (p *promise) fits(value history.Value) bool {
	transformed, known := p.transform.apply(p.fields[p.readBy].Type.Kind, value)
	return !known || transformed == p.partition
}

// observe takes in count rows that hold a value, the first at position.
func (p *promise) observe(value history.Value, position uint64, count, live int64) {
	t := &p.seen
	var counter *int64
	switch {
	case p.transform.name != "":
		if !p.fits(value) {
			counter = &t.strays
		}
	case value.IsNull():
		t.nulls, t.liveNulls = t.nulls+count, t.liveNulls+live
	case value.IsNaN():
		if t.nans, t.liveNaNs = t.nans+count, t.liveNaNs+live; p.nanSorts && !p.stats.Upper.IsNull() && !p.stats.Upper.IsNaN() {
			counter = &t.above
		}
	case !p.stats.Lower.IsNull() && p.stats.Lower.Compare(value) > 0:
		counter = &t.below
	case !p.stats.Upper.IsNull() && !p.stats.Upper.IsNaN() && p.stats.Upper.Compare(value) < 0:
		counter = &t.above
	}
	t.excused = t.excused || live < count && (counter != nil || value.IsNull() || value.IsNaN())
	if counter != nil && live > 0 {
		if *counter += live; len(t.broken) < maxSamples {
			t.broken = append(t.broken, position)
		}
	}
}

// judge reports the ways in which an observed promise is broken.
func (in *inspection) judge(p *promise) {
	t, columnType := p.seen, p.fields[p.by].Type
	report := func(kind, claimed, actual string, affected int64, format string, args ...any) {
		values := [2]string{actual, actual}
		values[p.by] = claimed
		in.report(problem{
			kind: kind, column: p.path, source: values[sourceSide], target: values[targetSide], rows: affected,
			detail: fmt.Sprintf(format, args...), positions: t.broken,
		})
	}
	if t.strays > 0 && p.transform.name == history.Identity {
		claimed := p.partition.Format(columnType)
		report(KindPartition, claimed, in.showOrigin(p.readBy, p.column), t.strays, "The %s gives %q the partition value %s. The %s reads %s, which differs in %s.",
			p.by, p.path, claimed, p.readBy, in.showOrigin(p.readBy, p.column), plural(t.strays, "row"))
	} else if t.strays > 0 {
		claimed := p.partition.Format(p.transform.resultType(columnType))
		report(KindPartition, claimed, "another partition", t.strays, "The %s puts the file in the partition %s(%s) = %s, which is wrong for %s: filters will miss them.",
			p.by, p.transform.name, p.path, claimed, plural(t.strays, "row"))
	}
	if p.transform.name != "" {
		return
	}
	lowest, highest := in.extremes(p)
	if claimed := p.stats.Lower.Format(columnType); t.below > 0 {
		report(KindBounds, claimed, lowest, t.below, "The %s's lower bound for %q is %s, above the value in %s: filters will miss them.", p.by, p.path, claimed, plural(t.below, "row"))
	}
	if claimed := p.stats.Upper.Format(columnType); t.above > 0 {
		report(KindBounds, claimed, highest, t.above, "The %s's upper bound for %q is %s, below the value in %s: filters will miss them.", p.by, p.path, claimed, plural(t.above, "row"))
	}
	claimed, actual := strconv.FormatInt(p.stats.Nulls, 10), strconv.FormatInt(t.nulls, 10)
	switch {
	case p.required && t.liveNulls > 0:
		report(KindNullCount, "required", actual, t.liveNulls, "The target requires a value in %q, which is null in %s.", p.path, plural(t.liveNulls, "row"))
	case !p.required && p.stats.Nulls != history.Unknown && p.stats.Nulls != t.nulls && p.stats.Nulls != t.liveNulls:
		report(KindNullCount, claimed, actual, max(p.stats.Nulls-t.nulls, t.nulls-p.stats.Nulls), "The %s counts %s in %q, and the file has %d.", p.by, plural(p.stats.Nulls, "null"), p.path, t.nulls)
	}
	if p.stats.NaNs == 0 && t.liveNaNs > 0 {
		report(KindBounds, "no NaN", "NaN", t.liveNaNs, "The %s counts no NaN in %q, and the file has %d: filters will miss them.", p.by, p.path, t.liveNaNs)
	} else if p.stats.NaNs > t.nans {
		// Readers skip a file whose values they take to be all NaN.
		report(KindBounds, plural(p.stats.NaNs, "NaN"), plural(t.nans, "NaN"), p.stats.NaNs-t.nans, "The %s counts %s in %q, and the file has %d.", p.by, plural(p.stats.NaNs, "NaN"), p.path, t.nans)
	}
}

// extremes gives the footer's bounds. It never gives a value read from a row.
func (in *inspection) extremes(p *promise) (lowest, highest string) {
	columnType := p.fields[p.by].Type
	switch {
	case p.seen.below+p.seen.above == 0:
		return "", ""
	case p.node == nil:
		return p.constant.Format(columnType), p.constant.Format(columnType)
	case in.leaves == nil || in.leaves[p.node.Leaf].Lower.IsNull() || p.seen.liveNaNs > 0:
		return "a lower value", "a higher value"
	default:
		footer := in.leaves[p.node.Leaf]
		return p.convert.Apply(footer.Lower).Format(columnType), p.convert.Apply(footer.Upper).Format(columnType)
	}
}
