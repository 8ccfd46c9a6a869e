package report

import (
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

// batchFindings makes a card for each code. They are for review, so apply and verify leave them to the JSON.
func batchFindings(report *batch.Report) []block {
	if report.Command == "apply" || report.Command == "verify" {
		return nil
	}
	var blocks []block
	for _, group := range report.Findings {
		c := &card{
			Tone:    severityTones[group.Severity],
			Kind:    string(group.Severity),
			Code:    group.Code,
			Status:  counted(group.Tables, "table"),
			Summary: group.Meaning,
			Rest:    "the HTML and JSON reports list them",
			Advice:  rewordNamedColumns(group.Advice, "the columns listed with each table"),
		}
		if group.Accepted > 0 {
			c.Status += ", accepted for " + number(group.Accepted)
		}
		for _, table := range report.Tables {
			for _, found := range table.Findings {
				if found.Code == group.Code && found.Severity == group.Severity {
					message := table.Source + ": " + found.Message
					if len(found.Columns) > 0 {
						message += " Columns: " + strings.Join(found.Columns, ", ") + "."
					}
					c.Messages = append(c.Messages, message)
				}
			}
		}
		blocks = append(blocks, block{Card: c})
	}
	return blocks
}

// batchNext lists the commands that would take the batch further.
func batchNext(report *batch.Report) []block {
	var blocks []block
	suggest := func(words ...string) {
		if report.Shard != "" {
			words = append(words, "--shard", report.Shard)
		}
		label := "Next:"
		if len(blocks) > 0 {
			label = "Then:"
		}
		blocks = append(blocks, commandBlock(label, words...))
	}
	var awaited []string
	for _, group := range report.Findings {
		if group.Severity == plans.Decision && awaits(report, group.Code) {
			awaited = append(awaited, group.Code)
		}
	}
	if len(awaited) > 0 {
		suggest(approveCommand(report.Folder, awaited)...)
	}
	if report.Counts[batch.Ready] > 0 {
		suggest("xlate", "apply", report.Folder)
	}
	// A revert leaves no versions to verify.
	if slices.ContainsFunc(report.Tables, func(t batch.Table) bool { return t.Status == batch.Applied && t.Kind != plans.KindRevert }) {
		suggest("xlate", "verify", "--plan", report.Folder)
	}
	return blocks
}

// awaits reports whether a table that is not blocked still needs a decision accepted.
func awaits(report *batch.Report, code string) bool {
	isOpen := func(found batch.Finding) bool { return found.Code == code && !found.Accepted }
	return slices.ContainsFunc(report.Tables, func(t batch.Table) bool {
		return t.Status == batch.NeedsDecision && slices.ContainsFunc(t.Findings, isOpen)
	})
}
