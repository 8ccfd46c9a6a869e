package report

import (
	"strings"

	"github.com/xlate-tables/xlate/internal/terminal"
	"github.com/xlate-tables/xlate/translate/batch"
)

// batchSuite has a test for each table.
func batchSuite(report *batch.Report) junitSuite {
	suite := newSuite(strings.TrimSpace(report.Folder+" "+report.Shard), batchFacts(report))
	for _, table := range report.Tables {
		c := junitCase{Name: terminal.Plain(table.Source + " (" + table.Name + ")")}
		remark := terminal.Plain(tableRemark(table))
		switch table.Status {
		case batch.Identical:
			c.Output = remark
		case batch.Different:
			c.Failure = junitFailure(table.Differences)
		default:
			c.Error = &junitMessage{Message: string(table.Status) + ": " + remark}
		}
		suite.add(c)
	}
	return suite
}
