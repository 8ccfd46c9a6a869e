package catalog

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
)

// deltaCommit is a ratified commit in the Delta API, and previewCommit one in the API before it.
type (
	deltaCommit struct {
		Version, Timestamp int64
		File               string `json:"file-name"`
		Size               int64  `json:"file-size"`
		Modified           int64  `json:"file-modification-timestamp"`
	}
	previewCommit struct {
		Version, Timestamp int64
		File               string `json:"file_name"`
		Size               int64  `json:"file_size"`
		Modified           int64  `json:"file_modification_timestamp"`
	}
)

// pagedCommits ends at the version that was the latest on the first page, or a busy table would have no last one.
// Commits that leave the catalog between two pages are published by then. It returns nil if the catalog decides none.
func (c *unity) pagedCommits(ctx context.Context, entry *unityEntry) (*history.Ratified, error) {
	const unmanaged = -1
	var latest *int64
	var commits []deltaCommit
	request := document{"table_id": entry.ID, "table_uri": entry.URI}
	for start := int64(0); ; {
		var page struct {
			Commits []previewCommit
			Latest  *int64 `json:"latest_table_version"`
		}
		request["start_version"] = start
		if err := c.exchange(ctx, http.MethodGet, "/delta/preview/commits", request, &page); err != nil {
			return nil, fmt.Errorf("asking for the ratified commits: %w", err)
		}
		latest = cmp.Or(latest, page.Latest)
		if latest != nil && *latest == unmanaged {
			return nil, nil
		}
		highest := start - 1
		for _, commit := range page.Commits {
			commits = append(commits, deltaCommit(commit))
			highest = max(highest, commit.Version)
		}
		if latest == nil || highest < start || highest >= *latest {
			return ratify(entry.ID, latest, commits)
		}
		start = highest + 1
		request["end_version"] = *latest
	}
}

// stagedName leaves no room for a path.
var stagedName = regexp.MustCompile(`^(\d{20})\.[\w-]{1,100}\.json$`)

// latestVersionLimit is the greatest version that a log's listing admits.
const latestVersionLimit = 1<<62 - 1

// ratify checks the catalog's answer, which decides what is read.
func ratify(tableID string, latest *int64, commits []deltaCommit) (*history.Ratified, error) {
	wrong := func(what string, args ...any) (*history.Ratified, error) {
		return nil, fmt.Errorf("the catalog decides the table's commits, but "+what+"; report that to whoever runs it", args...)
	}
	switch {
	case tableID == "":
		return wrong("gives no id for it")
	case latest == nil || *latest < 0 || *latest > latestVersionLimit:
		return wrong("names no valid version as the latest")
	}
	slices.SortFunc(commits, func(a, b deltaCommit) int { return cmp.Compare(a.Version, b.Version) })
	ratified := &history.Ratified{TableID: tableID, Latest: *latest}
	for i, commit := range commits {
		switch name := stagedName.FindStringSubmatch(commit.File); {
		case name == nil || name[1] != fmt.Sprintf("%020d", commit.Version):
			return wrong("names %.200q as the staged file of version %d", commit.File, commit.Version)
		case commit.Version > *latest:
			return wrong("lists version %d and names %d as the latest", commit.Version, *latest)
		case i > 0 && commits[i-1].Version == commit.Version:
			return wrong("lists version %d twice", commit.Version)
		case commit.Size <= 0:
			return wrong("gives no size for version %d", commit.Version)
		}
		ratified.Commits = append(ratified.Commits, history.RatifiedCommit{
			Version: commit.Version, File: commit.File, Size: commit.Size,
			Time: time.UnixMilli(commit.Timestamp), Modified: time.UnixMilli(commit.Modified),
		})
	}
	return ratified, nil
}
