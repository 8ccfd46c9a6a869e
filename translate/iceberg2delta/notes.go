package iceberg2delta

import (
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Notes returns what plans say of this pair alone. Package translate adds them to its own.
func Notes() survey.Notes {
	return survey.Notes{
		From: history.Iceberg, To: history.Delta,
		Inside: history.Issue{Code: finding.Unprotected, Subject: "log",
			Detail: "On the source, Trino's DROP TABLE deletes the Delta log, and from release 479 so does its remove_orphan_files. " +
				"No rows are lost, and the next plan rebuilds the log."},
	}
}
