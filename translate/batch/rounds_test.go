package batch_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/storage/storagetest"
	"github.com/xlate-tables/xlate/plans"
	"github.com/xlate-tables/xlate/translate/batch"
)

const shardCount = 3

// shardedLake has two tables in each of three shards.
type shardedLake struct {
	*lake
	tables [shardCount][]string
	broken map[string]bool
}

func newShardedLake(t *testing.T) *shardedLake {
	s := &shardedLake{lake: emptyLake(t), broken: map[string]bool{}}
	// A table's shard follows from its path, which differs in each run.
	var candidates []string
	for i := range 90 {
		candidates = append(candidates, fmt.Sprint("t", i))
	}
	s.list(candidates...)
	var names []string
	for i := range s.tables {
		options := batch.Options{Shard: batch.Shard{Index: uint64(i), Count: shardCount}}
		report, err := batch.ReadStatus(s.ctx(), batch.Config{File: s.config}, "", options)
		s.check(err)
		for _, table := range report.Tables[:2] {
			name := filepath.Base(s.generate(filepath.Base(table.Source), history.Delta))
			s.tables[i] = append(s.tables[i], name)
			names = append(names, name)
		}
	}
	s.list(names...)
	s.store = hookedStore{s.store, func(location string) error {
		if name, _, _ := strings.Cut(strings.TrimPrefix(location, s.root+"/"), "/"); s.broken[name] {
			return errors.New("the disk is on fire")
		}
		return nil
	}}
	return s
}

func (s *shardedLake) planShards(round string, indexes ...int) {
	s.Helper()
	for _, i := range indexes {
		job := *s.lake
		job.options.Shard = batch.Shard{Index: uint64(i), Count: shardCount}
		job.options.Round = round
		job.plan()
	}
}

// cutShort interrupts a planning as it first reads a table.
func (s *shardedLake) cutShort(shard batch.Shard) {
	ctx, interrupt := context.WithCancel(s.Context())
	defer interrupt()
	ctx = storage.With(ctx, hookedStore{s.store, func(location string) error {
		if strings.HasPrefix(location, s.root) {
			interrupt()
		}
		return nil
	}})
	_, err := batch.Plan(ctx, batch.Config{File: s.config}, s.plans, batch.Options{Shard: shard})
	s.check(err)
}

// wantUnplanned requires that exactly these shards' tables, and the broken ones, do not count.
func (s *shardedLake) wantUnplanned(indexes ...int) {
	s.Helper()
	for _, table := range s.show().Tables {
		name := filepath.Base(table.Source)
		unplanned := slices.ContainsFunc(indexes, func(i int) bool { return slices.Contains(s.tables[i], name) })
		if (table.Status == batch.Failed) != (unplanned || s.broken[name]) {
			s.Fatalf("%s is %s (%s), with the shards %v and %v unplanned", name, table.Status, table.Detail, s.tables, indexes)
		}
	}
}

func (s *shardedLake) breakOneInEachShard() {
	for _, names := range s.tables {
		s.broken[names[0]] = true
	}
}

// nextDay makes the folder's files a day old.
func (s *shardedLake) nextDay() {
	then := time.Now().Add(-24 * time.Hour)
	s.check(filepath.Walk(s.plans, func(path string, _ os.FileInfo, err error) error {
		return errors.Join(err, os.Chtimes(path, then, then))
	}))
}

func TestNoCommandTakesLastRoundsPlans(t *testing.T) {
	s := newShardedLake(t)
	s.planShards("", 0, 1, 2)
	s.planShards("", 2, 0)
	for _, table := range s.want(s.show(), counts{batch.Ready: 4, batch.Failed: 2}).Tables {
		if table.Status == batch.Failed && !strings.Contains(table.Detail, "shard 1/3 did not run") {
			t.Errorf("the shard is not named: %s", table.Detail)
		}
	}
	approved, err := s.folder().Approve(s.ctx(), plans.Approval{By: "data-owner", At: time.Now()}, s.options)
	s.check(err)
	s.want(approved, counts{batch.Ready: 4, batch.Failed: 2})
	s.want(s.apply(), counts{batch.Applied: 4, batch.Failed: 2})
	s.want(s.verify(), counts{batch.Identical: 4, batch.Failed: 2})
	s.wantUnwritten(s.tables[1][0])
	s.want(s.planRevert(s.plans, s.plans+"-undo"), counts{batch.NeedsDecision: 4, batch.Failed: 2})

	s.options.Shard = batch.Shard{Index: 1, Count: shardCount}
	s.want(s.apply(), counts{batch.Failed: 2})
	s.plan()
	s.options.Shard = batch.Shard{}
	s.want(s.apply(), counts{batch.Applied: 2, batch.Current: 4})
}

func TestWhichRoundAShardJoins(t *testing.T) {
	for name, story := range map[string]func(*shardedLake){
		"rounds in any order": func(s *shardedLake) {
			for _, order := range [][]int{{0, 1, 2}, {2, 1, 0}, {1, 3, 2}} {
				s.planShards("", order...)
				s.wantUnplanned()
			}
		},
		"a shard with a failed table runs again": func(s *shardedLake) {
			s.broken[s.tables[1][0]] = true
			s.planShards("", 0, 1, 2, 1, 1)
			s.wantUnplanned()
			s.apply()
			clear(s.broken)
			s.planShards("", 1)
			s.wantUnplanned()
		},
		"a shard that was cut short runs again": func(s *shardedLake) {
			s.planShards("", 0, 1, 2, 0, 2)
			s.cutShort(batch.Shard{Index: 1, Count: shardCount})
			s.wantUnplanned(1)
			s.planShards("", 1)
			s.wantUnplanned()
		},
		"a planning without shards is cut short": func(s *shardedLake) {
			s.plan()
			s.cutShort(batch.Shard{})
			s.wantUnplanned(0, 1, 2)
			s.plan()
			s.wantUnplanned()
		},
		"a planning without shards has replaced some plans, and may be killed": func(s *shardedLake) {
			s.plan()
			s.extend(s.tables[0][0], history.Delta, 3)
			var midway counts
			planner := *s.lake
			planner.options.Jobs = 1
			planner.store = hookedStore{s.store, func(location string) error {
				if strings.HasSuffix(location, "/"+s.tables[2][1]+"/_delta_log/00000000000000000000.json") {
					midway = s.show().Counts
				}
				return nil
			}}
			planner.plan()
			if midway[batch.Failed] != 2*shardCount {
				s.Errorf("the folder showed %v", midway)
			}
			s.wantUnplanned()
		},
		"broken tables, and sources that move": func(s *shardedLake) {
			s.breakOneInEachShard()
			s.planShards("", 0, 1, 2)
			s.extend(s.tables[0][1], history.Delta, 3)
			s.planShards("", 0, 1)
			s.wantUnplanned(2)
		},
		"broken tables, and nothing new to apply": func(s *shardedLake) {
			s.breakOneInEachShard()
			for range 3 {
				s.planShards("", 0, 1, 2)
				s.wantUnplanned()
				s.apply()
			}
			s.planShards("", 0, 1)
			s.wantUnplanned(2)
		},
		"broken tables, and a round on each day": func(s *shardedLake) {
			s.breakOneInEachShard()
			s.plan()
			for range 2 {
				s.nextDay()
				s.planShards("", 0, 1, 1)
				s.wantUnplanned(2)
				s.planShards("", 2)
				s.wantUnplanned()
			}
			s.nextDay()
			clear(s.broken)
			s.planShards("", 0, 1)
			s.wantUnplanned(2)
		},
		"a folder without notes, as the first release left it": func(s *shardedLake) {
			s.broken[s.tables[1][0]] = true
			s.planShards("", 0, 1, 2)
			s.check(os.RemoveAll(s.plans + "/status/rounds"))
			s.wantUnplanned()
			clear(s.broken)
			s.planShards("", 1)
			s.wantUnplanned()
			s.planShards("", 0, 1)
			s.wantUnplanned(2)
		},
		"another number of shards": func(s *shardedLake) {
			s.planShards("", 0, 1, 2)
			for i := range 2 {
				job := *s.lake
				job.options.Shard = batch.Shard{Index: uint64(i), Count: 2}
				job.plan()
			}
			s.wantUnplanned()
			s.planShards("", 1)
			s.wantUnplanned(0, 2)
			s.plan()
			s.wantUnplanned()
		},
		"named rounds": func(s *shardedLake) {
			s.breakOneInEachShard()
			s.planShards("monday", 0, 1, 2)
			s.planShards("tuesday", 1, 2)
			s.wantUnplanned(0)
			clear(s.broken)
			s.planShards("wednesday", 0, 1, 1, 2, 0)
			s.wantUnplanned()
		},
		"a damaged note": func(s *shardedLake) {
			s.planShards("", 0, 1, 2, 0, 1, 2)
			s.write(s.plans+"/status/rounds/2-of-3.json", `{"round": 1, "finished": true, "failed": "no"}`)
			s.wantUnplanned(2)
			s.planShards("", 2)
			s.wantUnplanned()
		},
		"in a bucket": func(s *shardedLake) {
			storagetest.Serve(s.T)
			s.store = nil
			s.plans = "s3://lake/plans"
			s.planShards("", 0, 1, 2, 0, 2)
			s.wantUnplanned(1)
			s.planShards("", 1)
			s.wantUnplanned()
		},
	} {
		t.Run(name, func(t *testing.T) { story(newShardedLake(t)) })
	}
}
