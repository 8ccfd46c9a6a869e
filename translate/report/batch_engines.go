package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/compat"
	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// obstaclesShown is for each engine. HTML and JSON have them all.
const obstaclesShown = 2

// outcomeStyle is how an outcome is shown. Its mark tells it from the others without color.
type outcomeStyle struct {
	Outcome             batch.Outcome
	Mark, Head, Meaning string
	Tone                tone
}

var outcomeStyles = []outcomeStyle{
	{batch.Reads, "✓", "Reads", "reads every version, by tests of each feature", toneGood},
	{batch.Documented, "(✓)", "Claimed", "reads every version, by its maker's word", toneGood},
	{batch.NewestOnly, "◑", "Newest only", "reads the newest version, perhaps no other", toneOpen},
	{batch.Partial, "≈", "In part", "reads it under a condition, or the target lacks rows", toneOpen},
	{batch.Fails, "✕", "Fails", "fails with an error, at some version", toneBad},
	{batch.Misreads, "!", "Wrong", "gives wrong rows and no error, at some version", toneBad},
	{batch.Unknown, "?", "Unknown", "is neither tested nor documented on some feature", toneQuiet},
	{batch.OtherFormat, "–", "N/A", "is made for another format", toneQuiet},
}

// styleOf takes an outcome of a later release for unknown.
func styleOf(outcome batch.Outcome) outcomeStyle {
	at := slices.IndexFunc(outcomeStyles, func(style outcomeStyle) bool { return style.Outcome == outcome })
	if at < 0 {
		return styleOf(batch.Unknown)
	}
	return outcomeStyles[at]
}

// relevantEngines leaves out those that are made for none of the batch's formats.
func relevantEngines(report *batch.Report) []batch.Engine {
	return slices.DeleteFunc(slices.Clone(report.Engines), func(e batch.Engine) bool {
		return sumOf(e.Counts)+sumOf(e.Repaired) == e.Counts[batch.OtherFormat]+e.Repaired[batch.OtherFormat]
	})
}

func sumOf(counts map[batch.Outcome]int) (sum int) {
	for _, count := range counts {
		sum += count
	}
	return sum
}

func wholeOf(counts map[batch.Outcome]int) int { return counts[batch.Reads] + counts[batch.Documented] }

func evidenceOf(engine batch.Engine) string {
	if engine.Tested == "" {
		return "its maker's word"
	}
	return "tested on " + engine.Tested
}

// engineBlocks totals each engine's outcomes. Only a page has bars.
func engineBlocks(report *batch.Report, engines []batch.Engine, format Format) []block {
	bars := format == HTML
	styles := slices.DeleteFunc(slices.Clone(outcomeStyles), func(style outcomeStyle) bool {
		return !slices.ContainsFunc(engines, func(e batch.Engine) bool { return e.Counts[style.Outcome] > 0 })
	})
	g := &grid{Head: []string{"Engine"}, Figures: true}
	var meanings []string
	for _, style := range styles {
		g.Head = append(g.Head, style.Head)
		meanings = append(meanings, style.Head+": it "+style.Meaning+".")
	}
	if report.RepairOffers != nil {
		g.Head = append(g.Head, "Once repaired")
		meanings = append(meanings, "Once repaired: those that it is known to read at every version after --repair.")
	}
	if bars {
		g.Head = append(g.Head, "Share of all tables")
	}
	for _, engine := range engines {
		row := []gridCell{{Text: engine.Title, Note: evidenceOf(engine)}}
		for _, style := range styles {
			row = append(row, countCell(engine.Counts[style.Outcome], style.Tone))
		}
		if report.RepairOffers != nil {
			row = append(row, repairedCell(engine))
		}
		if bars {
			row = append(row, gridCell{Bar: barOf(engine, len(report.Tables))})
		}
		g.Rows = append(g.Rows, row)
	}
	key := block{Aside: strings.Join(meanings, " ")}
	if format == Text {
		page := []string{"xlate", "show", terminal.Operand(report.Folder), "--output", string(HTML)}
		key = commandBlock("A page explains these, and sets each table against each engine:", page...)
	}
	return []block{{Text: coverage(report.Tables)}, {Grid: g}, key}
}

func countCell(count int, t tone) gridCell {
	if count == 0 {
		return gridCell{Text: "0", Tone: toneQuiet}
	}
	return gridCell{Text: number(count), Tone: t}
}

func repairedCell(engine batch.Engine) gridCell {
	after := wholeOf(engine.Repaired)
	cell := countCell(after, toneGood)
	if gain := after - wholeOf(engine.Counts); gain > 0 {
		cell.Note = "+" + number(gain)
	} else if gain < 0 {
		cell.Note = number(gain)
	}
	return cell
}

func barOf(engine batch.Engine, tables int) (parts []barPart) {
	for _, style := range outcomeStyles {
		if count := engine.Counts[style.Outcome]; count > 0 {
			parts = append(parts, barPart{style.Outcome, count, style.Head + ": " + number(count)})
		}
	}
	if rest := tables - sumOf(engine.Counts); rest > 0 {
		parts = append(parts, barPart{Count: rest, Title: "No verdict: " + number(rest)})
	}
	return parts
}

// coverage says which tables the engines' totals count, and why not the rest.
func coverage(tables []batch.Table) string {
	var reasons []string
	counts := map[string]int{}
	unjudged := tablesWhere(tables, func(t batch.Table) bool { return len(t.Readers) == 0 })
	for _, t := range unjudged {
		counts[whyUnjudged(t)]++
		if counts[whyUnjudged(t)] == 1 {
			reasons = append(reasons, whyUnjudged(t))
		}
	}
	slices.SortStableFunc(reasons, func(a, b string) int { return counts[b] - counts[a] })
	for i, reason := range reasons {
		reasons[i] = number(counts[reason]) + " " + reason
	}
	text := "How each engine reads " + counted(len(tables)-len(unjudged), "target") + ", with the plans applied."
	if len(unjudged) > 0 {
		text += fmt.Sprintf(" Not counted: %s.", strings.Join(reasons, ", "))
	}
	unforeseen := tablesWhere(tables, func(t batch.Table) bool { return t.RepairOffer != nil && len(t.RepairOffer.Readers) == 0 })
	if len(unforeseen) > 0 {
		text += fmt.Sprintf(" \"Once repaired\" leaves out %s that would still be blocked or behind.", counted(len(unforeseen), "table"))
	}
	return text
}

func whyUnjudged(t batch.Table) string {
	switch {
	case t.Status == batch.Failed, t.Status == batch.Stale, t.Status == batch.Blocked, t.Status == batch.Interrupted:
		return string(t.Status)
	case t.Plan == "":
		return "with nothing to plan"
	case t.Kind == plans.KindRevert:
		return "with a revert's plan"
	case t.Kind == plans.KindSync && t.Versions == 0:
		return "with no version to write"
	default:
		return "planned without verdicts"
	}
}

var effects = map[batch.Outcome]string{
	batch.Partial: "in part", batch.Fails: "fails", batch.Misreads: "wrong rows", batch.Unknown: "unknown",
}

// obstacleBlocks says what stops each engine. A terminal has no room for remarks, nor for what is only unknown.
func obstacleBlocks(report *batch.Report, engines []batch.Engine, remarks bool) []block {
	g := &grid{Head: []string{"Engine", "Cause", "Effect", "Tables", "Repair cures"}}
	if remarks {
		g.Head = append(g.Head, "Remark")
	}
	add := func(engine batch.Engine, obstacles []batch.Obstacle, shown int) {
		for i, obstacle := range obstacles {
			row := []gridCell{
				{Text: engine.Title}, {Text: obstacle.Name}, {Text: effects[obstacle.Effect], Tone: styleOf(obstacle.Effect).Tone},
				{Text: number(obstacle.Tables)}, countCell(obstacle.Cured, toneGood),
			}
			if remarks {
				row = append(row, remarkOn(report, engine, obstacle))
			}
			g.All = append(g.All, row)
			if i < shown && (remarks || obstacle.Effect != batch.Unknown) {
				g.Rows = append(g.Rows, row)
			}
		}
	}
	shared := sharedObstacles(engines)
	add(batch.Engine{Title: "Every engine"}, shared, len(shared))
	for _, engine := range engines {
		add(engine, slices.DeleteFunc(slices.Clone(engine.Obstacles), batch.Obstacle.IsFinding), obstaclesShown)
	}
	if more := len(g.All) - len(g.Rows); more > 0 {
		g.Rest = listedElsewhere(more)
	} else {
		g.All = nil
	}
	if len(g.Rows) == 0 {
		return nil
	}
	return []block{{Grid: g}}
}

// sharedObstacles returns the findings that limit every engine, as counted for one that takes every format.
func sharedObstacles(engines []batch.Engine) []batch.Obstacle {
	widest := slices.MinFunc(engines, func(a, b batch.Engine) int { return a.Counts[batch.OtherFormat] - b.Counts[batch.OtherFormat] })
	return slices.DeleteFunc(slices.Clone(widest.Obstacles), func(o batch.Obstacle) bool { return !o.IsFinding() })
}

// remarkOn explains an obstacle as it is in the first table that has it.
func remarkOn(report *batch.Report, engine batch.Engine, obstacle batch.Obstacle) gridCell {
	if obstacle.IsFinding() {
		explanation, _ := plans.Explain(obstacle.Name)
		return gridCell{Text: explanation.Meaning}
	}
	at := slices.IndexFunc(report.Tables, func(t batch.Table) bool { return slices.Contains(t.Readers[engine.Name].Causes, obstacle.Cause) })
	if at < 0 {
		return gridCell{}
	}
	format := report.Tables[at].To
	feature, _ := compat.Lookup(format, obstacle.Name)
	known := compat.CellOf(engine.Name, format, obstacle.Name)
	cell := gridCell{Text: strings.TrimSpace(capitalized(cmp.Or(feature.About, obstacle.Name)) + ". " + known.Remark)}
	if known.Evidence == compat.Documented {
		cell.Links = []string{known.Source}
	}
	onlyIfNamed := !slices.Contains(compat.WorthRepairing(format, nil), obstacle.Name)
	if feature.Repairable && known.Support.Fails() && onlyIfNamed && obstacle.Cured < obstacle.Tables {
		cell.Note = "A plan with --readers " + engine.Name + " says what copies without it would cost."
	}
	return cell
}
