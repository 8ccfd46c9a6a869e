package hudi

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"maps"
	"slices"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
)

// scanner is the state of one pass over the history.
type scanner struct {
	*Source
	live     *liveFiles
	schemas  *schemas
	frontier *frontier
	settings uint64
	// unreadableBefore is the first commit at which no file is unaccounted for.
	unreadableBefore string
	logReport
}

func (s *Source) scan(ctx context.Context, scan history.Scan, yield func(*history.Version) bool) error {
	if len(s.commits) == 0 && scan.From.ID == "" {
		return s.checkEmpty(ctx)
	}
	route, err := s.route(ctx, scan)
	if err != nil {
		return err
	}
	p, order, first := route.past, route.order, route.first
	var groups fileGroups = newReplayedGroups()
	if s.options.FromListing {
		groups = newListedGroups(p.listed)
	}
	r := scanner{
		Source: s, live: newLiveFiles(s, p.beingCleaned, groups), schemas: &schemas{source: s, timeAsText: s.showsTimeAsText(scan)},
		frontier: newFrontier(p.commits, s.pending), unreadableBefore: p.unreadableBefore, settings: s.config.hash(),
	}
	index := -1
	for next, err := range route.steps {
		if err != nil {
			return err
		}
		r.live.apply(next)
		r.frontier.take(next.requested)
		if err := r.schemas.observe(ctx, next.commit); err != nil {
			return err
		}
		index++
		if index < first {
			continue
		}
		var visit func(*history.File)
		isOrigin := index == first && scan.From.ID != ""
		if isOrigin {
			visit = scan.Visit
		}
		v, err := r.version(ctx, next.commit, visit)
		if err != nil {
			return err
		}
		isHead := index == len(order)-1
		// Only the headers of its logs say which files the version had.
		if isOrigin && r.live.logStates[logsMissing] > 0 {
			return s.lostOrigin(v.ID, r.live.firstIn(logsMissing).extra.Path, isHead)
		}
		r.reportLogs(v, !isOrigin, isHead)
		r.stampCensus(v, route)
		v.Whole = index == first
		v.Partial = isOrigin && route.partial
		if route.partial && !isOrigin && r.live.reread {
			return errSchemaChanged
		}
		if index == 0 && len(p.unrecorded) > 0 {
			v.Issues = append(v.Issues, history.Issue{
				Code:   finding.HistoryTruncated,
				Detail: "The metadata of older commits is gone, so their files are taken from a listing.",
			})
		}
		if !yield(v) {
			return nil
		}
	}
	return nil
}

func (s *Source) lostOrigin(id, log string, isHead bool) error {
	if isHead {
		return fmt.Errorf("%s is missing, and the table's newest version (%s) needs it; restore the file", log, id)
	}
	return fmt.Errorf("%s: commit %s: %w", s.root, id, history.ErrVersionGone)
}

// checkEmpty tells a new table from one whose timeline is lost.
func (s *Source) checkEmpty(ctx context.Context) error {
	if !s.blank {
		return nil
	}
	files, err := listFiles(ctx, s.store, s.root, func(groupID, string) bool { return true })
	if err != nil || len(files) == 0 {
		return err
	}
	return fmt.Errorf("%s, where table version %d keeps its timeline, holds no instant, yet the table has data files such as %s; "+
		"restore the timeline, or correct hoodie.table.version in %s",
		s.config.timelineFolder(s.root), s.config.version, files[0].path(), propertiesFile)
}

// route is the commits that a scan replays. It yields versions from the one at index first.
type route struct {
	past    *past
	order   []*instant
	first   int
	steps   iter.Seq2[step, error]
	partial bool
	// census is nil if the versions get no such stamp.
	census *census
}

func (s *Source) route(ctx context.Context, scan history.Scan) (*route, error) {
	if scan.Partial {
		if partial, err := s.partialRoute(ctx, scan); partial != nil || err != nil {
			return partial, err
		}
	}
	p, err := s.loadPast(ctx)
	if err != nil {
		return nil, err
	}
	order, first, err := s.order(p, scan)
	return &route{past: p, order: order, first: first, steps: s.steps(ctx, p, order), census: newCensus(s.commits, p.archive.segments)}, err
}

// order returns the commits in the order of the scan, and where it starts.
func (s *Source) order(p *past, scan history.Scan) (order []*instant, first int, err error) {
	from := scan.From.ID
	if from == "" {
		return arrange(p.commits, s.followed), 0, nil
	}
	stamps := map[string]string{
		history.StampSourceVersion: from,
		stampThrough:               scan.Stamps[stampThrough],
		stampPending:               scan.Stamps[stampPending],
	}
	order = arrange(p.commits, []map[string]string{stamps})
	first = slices.Index(order, p.known[from])
	if first < 0 || max(from, stamps[stampThrough]) < p.unreadableBefore {
		return nil, 0, fmt.Errorf("%s: commit %s: %w", s.root, from, history.ErrVersionGone)
	}
	return order, first, nil
}

func (r *scanner) version(ctx context.Context, c *commit, visit func(*history.File)) (*history.Version, error) {
	mark, err := r.mark(c.instant)
	if err != nil {
		return nil, err
	}
	schema, err := r.schemas.current(c)
	if err != nil {
		return nil, err
	}
	v := &history.Version{
		Mark: mark, NativeOperation: cmp.Or(c.operation, c.action), Info: c.info(),
		Anchor: r.anchor(c.instant), Schema: schema.Schema, Carry: r.frontier.stamps(c.requested),
	}
	if r.schemas.timeAsText {
		v.Carry[stampTimeAsText] = "true"
	}
	if r.options.AuthorKey != "" {
		v.Author = c.extra[r.options.AuthorKey]
	}
	hadLogs := len(r.live.logged) > 0
	v.Removed, v.Added, err = r.live.changes(ctx, schema, visit)
	if err != nil {
		return nil, err
	}
	// Clustering merges logs as well, which changes the rows of the base files.
	v.Operation = history.NetOperation(v.Removed, v.Added)
	if c.operation == "CLUSTER" && !hadLogs && len(v.Removed) > 0 {
		v.Operation = history.Replace
	}
	if r.frontier.through < r.unreadableBefore {
		v.Issues = append(v.Issues, history.Issue{
			Code:   finding.HistoryVacuumed,
			Omit:   true,
			Detail: "Hudi's cleaner has deleted files that they need.",
		})
	}
	v.Issues = slices.Concat(v.Issues, r.live.issues(), r.live.cutShort, schema.issues)
	return v, nil
}

// info leaves out the schemas and other bulky values, which every snapshot would repeat.
func (c *commit) info() string {
	const longest = 1024
	extra := maps.Clone(c.extra)
	maps.DeleteFunc(extra, func(key, value string) bool {
		return key == extraSchema || key == extraVersionedSchema || len(value) > longest
	})
	encoded, _ := json.Marshal(struct { // strings always encode
		Action    string            `json:"action"`
		Operation string            `json:"operationType,omitempty"`
		Completed string            `json:"completionTime,omitempty"`
		Extra     map[string]string `json:"extraMetadata,omitempty"`
	}{c.action, c.operation, c.completed, extra})
	return string(encoded)
}
