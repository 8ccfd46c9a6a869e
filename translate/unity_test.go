package translate_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/catalog/catalogtest"
	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate"
	"github.com/xlate-tables/xlate/translate/batch"
	"github.com/xlate-tables/xlate/translate/timeline"
	"github.com/xlate-tables/xlate/verify"
)

// migrate applies a new plan, and verifies it down to the rows.
func (m *managed) migrate() *plans.Plan {
	m.Helper()
	plan := m.plan()
	m.applyByHand(plan)
	m.expectVerdict(plan, verify.Identical)
	return plan
}

func (m *managed) expectVerdict(plan *plans.Plan, want verify.Verdict) {
	m.Helper()
	if result := must(verify.Plan(m.ctx, plan, verify.Options{Depth: verify.Rows}))(m); result.Verdict != want {
		m.Fatalf("verdict %s: differences %+v, uncompared %+v", result.Verdict, result.Differences, result.Uncompared)
	}
}

func TestOnlyRatifiedCommitsCount(t *testing.T) {
	t.Parallel()
	withBothAPIs(t, func(t *testing.T, m *managed) {
		m.expectHistory(m.ctx, catalogtest.Name, 1)
		m.ratify(4)
		m.publish(1)
		m.change(func() { m.forget(1) })
		m.write(m.published(2), rival(2))
		m.stage(5)
		m.publish(5)
		for _, later := range []string{"5.checkpoint.parquet", "1.00000000000000000005.compacted.json"} {
			m.write(filepath.Join(m.dir, "_delta_log", strings.Repeat("0", 19)+later), []byte("never read"))
		}
		m.expectHistory(m.ctx, catalogtest.Name, 5)

		before := contents(t, m.dir, "_iceberg")
		plan := m.migrate()
		expect(t, "versions", sourcesOf(plan), "0 1 2 3 4")
		expect(t, "the note", strings.Contains(codesOf(plan, plans.Note), plans.CodeCatalogOwnsFiles), true)
		m.expectHistory(m.ctx, plan.Target.Table, 5)
		expect(t, "the source", contents(t, m.dir, "_iceberg"), before)
	})
}

func TestCommitsThatArePublishedBetweenTwoPages(t *testing.T) {
	t.Parallel()
	for _, published := range []int{2, 3, 4} {
		m := newManaged(t)
		m.ratify(4)
		m.publish(1, 2, 3, 4)
		last := m.stage(5)
		pages := 0
		m.unity.Do(func(s *catalogtest.UnityState) {
			s.Old = true
			s.Before = func(_ *catalogtest.UnityState, r *http.Request) {
				if strings.HasSuffix(r.URL.Path, "/commits") {
					pages++
				}
				if pages == 2 && m.entry.Latest == 4 {
					m.forget(int64(published))
					m.entry.Commits = append(m.entry.Commits, last)
					m.entry.Latest = 5
				}
			}
		})
		expect(t, "versions", sourcesOf(m.plan()), "0 1 2 3 4")
		m.expectHistory(m.ctx, catalogtest.Name, 6)
	}
}

// afterListing acts once, just after the log has been listed.
type afterListing struct {
	storage.Store
	act func()
}

func (s afterListing) List(ctx context.Context, dir string, interest storage.Interests) ([]storage.Object, error) {
	objects, err := s.Store.List(ctx, dir, interest)
	if strings.HasSuffix(dir, "_delta_log") {
		s.act()
	}
	return objects, err
}

func TestStagedCommitsThatAreCleanedUpMeanwhile(t *testing.T) {
	t.Parallel()
	m := newManaged(t)
	m.ratify(5)
	plan := m.plan()
	cleanUp := sync.OnceFunc(func() {
		m.publish(1, 2, 3, 4, 5)
		check(t, os.RemoveAll(filepath.Dir(m.staged(1, ""))))
	})
	m.expectHistory(storage.With(m.ctx, afterListing{storage.New(), cleanUp}), catalogtest.Name, 6)
	m.change(func() { m.forget(5) })
	m.applyByHand(plan)
	m.expectVerdict(plan, verify.Identical)
}

func TestLogsThatContradictTheirCatalog(t *testing.T) {
	t.Parallel()
	for cause, damage := range map[string]func(m *managed){
		"is missing and is not published": func(m *managed) { check(m, os.Remove(m.staged(2, "a-won"))) },
		"00000000000000000002.json is another": func(m *managed) {
			check(m, os.Remove(m.staged(2, "a-won")))
			times := strings.NewReplacer(fmt.Sprint(managedTime(2).UnixMilli()), fmt.Sprint(managedTime(9).UnixMilli()))
			m.write(m.published(2), []byte(times.Replace(string(m.commits[2]))))
		},
		"the commit that the catalog ratified has": func(m *managed) {
			firstLine, _, _ := bytes.Cut(m.commits[3], []byte("\n"))
			m.write(m.staged(3, "a-won"), firstLine)
		},
		"ratified version 1, and neither it nor the log": func(m *managed) { m.forget(1) },
		"ratified version 4, and neither it nor the log": func(m *managed) { m.entry.Latest = 4 },
		"cleaned up after its catalog had named version 3": func(m *managed) {
			check(m, os.Remove(m.published(0)))
			m.write(filepath.Join(m.dir, "_delta_log", "00000000000000000005.checkpoint.parquet"), []byte("never read"))
		},
		"another table's": func(m *managed) { m.entry.ID = "0a0a0a0a-0000-4000-8000-00000000abcd" },
		"the log's protocol does not": func(m *managed) {
			m.write(m.published(0), bytes.ReplaceAll(m.commits[0], []byte(`,"catalogManaged"`), nil))
		},
	} {
		m := newManaged(t)
		m.ratify(3)
		m.change(func() { damage(m) })
		m.expectRefusal(m.dir, cause)
	}
}

func TestAManagedTableIsBlockedWithoutItsCatalogsWord(t *testing.T) {
	t.Parallel()
	m := newManaged(t)
	m.ratify(5)
	m.publish(1, 2, 3, 4, 5)
	target := m.migrate().Target.Table
	m.change(func() { m.entry.DecidesCommits = false })
	for _, m.request.Source = range []string{"delta:" + m.dir, catalogtest.Name} {
		plan := m.plan()
		expect(t, "blockers", codesOf(plan, plans.Blocker), plans.CodeCatalogManaged)
		expect(t, "the cure", strings.Contains(plan.Blockers()[0].Message, "catalog://NAME/schema.table"), true)
		result, err := verify.Tables(m.ctx, m.request.Source, target, verify.Options{})
		if err == nil && result.Verdict == verify.Identical {
			t.Errorf("%s passed for identical", m.request.Source)
		}
	}
	notes := must(timeline.Read(m.ctx, timeline.Request{Table: target}))(t).Notes
	expect(t, "history asks for the name", strings.Contains(fmt.Sprint(notes), "must be named as catalog://"), true)

	// Once the feature is dropped, every commit is published.
	protocol := `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["deletionVectors","columnMapping"],` +
		`"writerFeatures":["deletionVectors","columnMapping","inCommitTimestamp"]}}`
	m.write(m.published(6), append(rival(6), protocol...))
	m.request = translate.Request{Source: "delta:" + m.dir, To: "iceberg", Target: t.TempDir()}
	expect(t, "versions", sourcesOf(m.migrate()), "0 1 2 3 4 5 6")
}

func TestALogThatIsBehindItsCatalogMakesNoTargetWrong(t *testing.T) {
	t.Parallel()
	m := newManaged(t)
	m.ratify(5)
	m.publish(1, 2)
	result := must(verify.Tables(m.ctx, "delta:"+m.dir, m.migrate().Target.Table, verify.Options{}))(t)
	expect(t, "the verdict", result.Verdict, verify.Inconclusive)
	expect(t, "differences", len(result.Differences), 0)
}

func TestACatalogThatIsBehindItsLogIsReported(t *testing.T) {
	t.Parallel()
	m := newManaged(t)
	m.change(func() { m.entry.Type = "EXTERNAL" })
	m.ratify(3)
	m.publish(1, 2, 3)
	m.stage(4)
	expect(t, "a note for a staged commit", strings.Contains(codesOf(m.plan(), plans.Note), plans.CodeCatalogBehind), false)

	m.publish(4)
	expect(t, "the note", strings.Contains(codesOf(m.migrate(), plans.Note), plans.CodeCatalogBehind), true)
	cutover := translate.Cutover{Retain: 30 * 24 * time.Hour}
	asked := must(translate.PlanCutover(m.ctx, m.request, cutover))(t)
	expect(t, "the decision", strings.Contains(codesOf(asked, plans.Decision), plans.CodeSourceLeftBehind), true)

	check(t, asked.Approve(plans.Approval{By: "owner", At: time.Now(), Codes: plans.Codes(asked.OpenDecisions())}))
	m.publish(5)
	if _, err := translate.Apply(m.ctx, asked); !errors.Is(err, plans.ErrStale) {
		t.Errorf("a version that was published after the plan gave %v", err)
	}
}

func (m *managed) requests() (made []string) {
	m.unity.Do(func(s *catalogtest.UnityState) {
		made = s.Requests
		s.Requests = nil
	})
	return made
}

func TestSyncNoticesCommitsThatAreNotPublished(t *testing.T) {
	t.Parallel()
	withBothAPIs(t, func(t *testing.T, m *managed) {
		m.ratify(3)
		plan := m.migrate()
		m.round(translate.Current, 0)
		m.stage(4)
		m.publish(1, 2, 3)
		m.change(func() { m.forget(3) })
		m.requests()
		expect(t, "an idle round repeats", m.round(translate.Current, 0).Repeated, true)
		if made := m.requests(); len(made) > 2 {
			t.Errorf("an idle round asked %v", made)
		}

		m.ratify(5)
		m.status(translate.Behind, 2)
		lagging := must(verify.Tables(m.ctx, catalogtest.Name, plan.Target.Table, verify.Options{}))(t)
		expect(t, "versions that verify finds lacking", lagging.VersionsBehind, 2)
		m.round(translate.Current, 2)
		m.expectHistory(m.ctx, plan.Target.Table, 6)
	})
}

func TestPartialScansReadRatifiedCommits(t *testing.T) {
	t.Parallel()
	table := newLargeTable(t, history.Delta, "iceberg")
	m := inUnity(t, table.dir)
	done := table.spec.Commits
	table.extend(t, 4)
	upgrade := must(os.ReadFile(m.published(done)))(t)
	for line := range bytes.Lines(must(os.ReadFile(m.published(0)))(t)) {
		if bytes.HasPrefix(line, []byte(`{"protocol"`)) || bytes.HasPrefix(line, []byte(`{"metaData"`)) {
			upgrade = append(upgrade, line...)
		}
	}
	m.write(m.published(done), upgrade)
	for version := done; version < table.spec.Commits; version++ {
		m.withhold(version)
	}
	m.publish(done)
	m.change(func() {
		m.entry.DecidesCommits = true
		m.entry.Latest = int64(done)
	})
	m.applyByHand(m.plan())
	for version := done + 1; version < table.spec.Commits; version++ {
		m.ratify(version)
		plan := m.plan()
		expect(t, "versions", sourcesOf(plan), fmt.Sprint(version))
		expect(t, "read in part", plan.Target.Base.Partial, true)
		m.applyByHand(plan)
		if result := must(verify.Plan(m.ctx, plan, verify.Options{Depth: verify.Metadata}))(t); result.Verdict != verify.Identical {
			t.Errorf("verdict %s: %+v", result.Verdict, result.Differences)
		}
	}
}

func TestOnlyAnExternalTableIsCutOver(t *testing.T) {
	t.Parallel()
	cutover := translate.Cutover{Retain: 30 * 24 * time.Hour}
	m := inUnity(t, fixture.Extract(t, "delta/plain").Dir)
	target := m.migrate().Target.Table
	refused := must(translate.PlanCutover(m.ctx, m.request, cutover))(t)
	expect(t, "blockers", codesOf(refused, plans.Blocker), plans.CodeTargetUnsupported)
	expect(t, "the reason", strings.Contains(refused.Blockers()[0].Message, "belong to Unity Catalog"), true)

	m.change(func() { m.entry.Type = "EXTERNAL" })
	allowed := must(translate.PlanCutover(m.ctx, m.request, cutover))(t)
	check(t, allowed.Approve(plans.Approval{By: "owner", At: time.Now(), Codes: plans.Codes(allowed.OpenDecisions())}))
	m.change(func() { m.entry.Type = "" })
	if _, err := translate.Apply(m.ctx, allowed); !errors.Is(err, plans.ErrStale) {
		t.Errorf("a table that has become managed since the plan gave %v", err)
	}
	m.change(func() { m.entry.Type = "EXTERNAL" })
	must(translate.Apply(m.ctx, allowed))(t)
	m.status(translate.CutOver, 0)

	// No way back writes past a catalog that has taken the original over since.
	protocol := `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["catalogManaged"],` +
		`"writerFeatures":["catalogManaged"]}}`
	m.write(m.published(6), []byte(protocol))
	m.request = translate.Request{Source: target, To: "delta", Target: m.dir}
	expect(t, "the way back", strings.Contains(codesOf(m.plan(), plans.Blocker), plans.CodeWayBackUnsupported), true)
	m.request.Target = catalogtest.Name
	m.expectRefusal("which xlate only reads")
}

func TestUnitysOwnFolderIsNotCutOverByItsPath(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "__unitystorage", "tables", managedID)
	check(t, os.CopyFS(dir, os.DirFS(fixture.Extract(t, "delta/plain").Dir)))
	request := translate.Request{Source: dir, To: "iceberg"}
	approveAndApply(t, planned(t, request))
	refused := must(translate.PlanCutover(t.Context(), request, translate.Cutover{Retain: 30 * 24 * time.Hour}))(t)
	expect(t, "blockers", codesOf(refused, plans.Blocker), plans.CodeTargetUnsupported)
}

func TestUnityTakesNoTarget(t *testing.T) {
	t.Parallel()
	for name, to := range map[string]string{"delta/plain": "iceberg", "iceberg/plain": "delta"} {
		m := inUnity(t, fixture.Extract(t, name).Dir)
		_, err := translate.Plan(m.ctx, translate.Request{Source: m.dir, To: to, Target: "catalog://c/db.new"})
		if !errors.Is(err, plans.ErrUsage) || !strings.Contains(err.Error(), "Unity Catalog, which xlate only reads; ") {
			t.Errorf("%s: %v", to, err)
		}
	}
}

func TestDiscoveryInUnity(t *testing.T) {
	t.Parallel()
	withBothAPIs(t, func(t *testing.T, m *managed) {
		m.unity.Do(func(s *catalogtest.UnityState) {
			for name, entry := range map[string]catalogtest.UnityTable{
				"a_view": {Type: "MATERIALIZED_VIEW"}, "csv": {Format: "CSV"}, "external": {Type: "EXTERNAL"}, "with space": {},
			} {
				entry.ID = name
				entry.Location = fixture.Extract(t, "delta/plain").Dir
				s.Tables[name] = &entry
			}
		})
		found := must(batch.Discover(m.ctx, []string{"catalog://c/db"}, ""))(t)
		var sources []string
		for _, table := range found.Tables {
			sources = append(sources, strings.TrimPrefix(table.Source, "delta:catalog://c/db."))
		}
		slices.Sort(sources)
		expect(t, "tables", strings.Join(sources, ", "), "external, orders, with space")
		expect(t, "skipped", len(found.Skipped), 2)

		for source, want := range map[string]string{
			"db.a_view": "copy the rows to a table", "db.csv": "according to its catalog", "db.absent": "no such table",
			"c.db.orders": "write catalog://c/SCHEMA.TABLE",
		} {
			m.request.Source = "catalog://c/" + source
			m.expectRefusal(want)
		}
	})
}
