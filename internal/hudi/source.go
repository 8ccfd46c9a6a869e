// Package hudi reads the history of Apache Hudi tables.
package hudi

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/survey"
)

// Options says how to read a table.
type Options struct {
	// Zone is that of the writers' clocks. Nil means that the user named none.
	Zone *time.Location
	// AuthorKey is the key of a commit's extra metadata that holds its author.
	AuthorKey string
	// ReadOptimized exposes the base files of commits that have live logs.
	ReadOptimized   bool
	KeepMetaColumns bool
	// Repair lists the rows that logs hold, as files that have a recipe.
	Repair bool
	// FromListing derives each commit's files from what the folders hold, as
	// Hudi's own readers do, and not from what the commit says that it wrote.
	// It also merges logs in the verifier's way.
	FromListing bool
}

// Source is a Hudi table as it stood when it was opened.
type Source struct {
	*timeline
	store   storage.Store
	root    string
	config  *config
	options Options
	// clock is the zone of the instants.
	clock        *time.Location
	table        history.Table
	newestSchema string
	past         *lazyPast
	logs         *logIndex
	superseded   *supersededMemo
	followed     []map[string]string
	// largeAbove is the count of file groups beyond which a version is stamped for partial scans.
	largeAbove int
}

// Open reads a table's properties and active timeline.
func Open(ctx context.Context, store storage.Store, root string, options Options) (*Source, error) {
	cfg, err := readConfig(ctx, store, root)
	if err != nil {
		return nil, err
	}
	s := &Source{
		timeline:   &timeline{},
		store:      store,
		root:       root,
		config:     cfg,
		options:    options,
		clock:      cmp.Or(options.Zone, time.UTC),
		past:       &lazyPast{},
		logs:       &logIndex{store: store},
		superseded: newSupersededMemo(),
		largeAbove: survey.TalliedAbove,
	}
	s.table = history.Table{
		Format: history.Hudi, Location: root, Ref: "hudi:" + root, Properties: cfg.values, Issues: cfg.unsupported(),
		ID:        cfg.get("table.name"), // Hudi gives a table no id
		Abilities: history.SourceAbilities{UndoesCommits: true},
	}
	if len(s.table.Issues) > 0 {
		return s, nil
	}
	s.timeline, err = readTimeline(ctx, store, cfg.timelineFolder(root))
	if err != nil {
		return nil, err
	}
	if cfg.is("table.timeline.timezone", "UTC") {
		s.clock = time.UTC
	}
	s.table.Issues = s.tableIssues()
	if len(s.commits) == 0 {
		return s, nil
	}
	head := s.commits[len(s.commits)-1]
	s.table.Head, err = s.mark(head)
	if err != nil {
		return nil, err
	}
	last, err := s.readCommit(ctx, nil, head)
	if err != nil {
		return nil, err
	}
	_, s.table.Derived = last.extra["XTABLE_METADATA"]
	s.newestSchema, err = s.readNewestSchema(ctx, last)
	if err != nil {
		return nil, err
	}
	s.table.Comment = s.comment()
	return s, nil
}

// Table implements history.Source.
func (s *Source) Table() history.Table { return s.table }

// Rivals implements history.Source. A folder holds one line of commits.
func (s *Source) Rivals(context.Context) ([]string, error) { return nil, nil }

// Checkpointed implements history.Source. The format has no checkpoints.
func (s *Source) Checkpointed(context.Context, func(*history.Version) error) error { return nil }

// Versions implements history.Source. There is one for each completed write,
// in the order of Hudi's own time travel, which is by requested time.
func (s *Source) Versions(ctx context.Context, scan history.Scan) iter.Seq2[*history.Version, error] {
	return func(yield func(*history.Version, error) bool) {
		if err := s.scan(ctx, scan, func(v *history.Version) bool { return yield(v, nil) }); err != nil {
			yield(nil, err)
		}
	}
}

// Follow implements history.Source.
func (s *Source) Follow(stamps []map[string]string) history.Source {
	following := *s
	following.followed = stamps
	if order := arrange(s.commits, stamps); len(order) > 0 {
		// A malformed instant leaves the head as it is, and fails the scan.
		if head, err := s.mark(order[len(order)-1]); err == nil {
			following.table.Head = head
		}
	}
	return &following
}

func (s *Source) mark(at *instant) (history.Mark, error) {
	when, err := instantTime(at.requested, s.clock)
	if err != nil {
		return history.Mark{}, fmt.Errorf("%s: %w; remove the file if Hudi did not write it", at.location, err)
	}
	return history.Mark{ID: at.requested, Time: when}, nil
}

func (s *Source) tableIssues() []history.Issue {
	var issues []history.Issue
	report := func(code finding.Code, subject, format string, args ...any) {
		issues = append(issues, history.Issue{Code: code, Subject: subject, Detail: fmt.Sprintf(format, args...)})
	}
	if s.config.version == 5 {
		report(finding.TableVersionUntested, "", "The table has Hudi table version 5.")
	}
	// Once there are commits, their files speak for themselves.
	if format := s.config.get("table.base.file.format"); len(s.commits) == 0 && format != "" && !strings.EqualFold(format, parquetFormat) {
		report(finding.FileFormatUnsupported, format, "The table's base files are %s.", format)
	}
	if len(s.commits) > 0 && !s.config.is("table.timeline.timezone", "UTC") {
		report(finding.InstantZoneAssumed, "", "Commit times are read as %s.%s", s.clock, s.zoneHint())
	}
	if lead := s.clockLead(); lead != 0 {
		report(
			finding.InstantZoneContradicted,
			"",
			"Read as %s, the newest commits' times differ from their files' by about %s.",
			s.clock,
			lead.Abs(),
		)
	}
	if len(s.pending) > 0 {
		report(finding.WritePending, "", "Not completed: %s.", someOf(slices.Sorted(maps.Keys(s.pending))))
	}
	return issues
}

func (s *Source) zoneHint() string {
	if zone := s.config.writerZone; s.options.Zone == nil && zone != "" && zone != "UTC" && zone != "GMT" {
		return fmt.Sprintf(" That may be wrong: %s was saved on a clock set to %s.", propertiesFile, zone)
	}
	return ""
}

func someOf(names []string) string { return finding.SomeOf(names, 20) }
