package report

import (
	"strings"

	"github.com/xlate-tables/xlate/translate/batch"
)

// batchFindings makes a card for each code. They are for review, so apply and verify leave them to the JSON.
func batchFindings(report *batch.Report) []block {
	if !report.Reviews() {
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
