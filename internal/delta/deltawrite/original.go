package deltawrite

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/xlate-tables/xlate/internal/delta"
	"github.com/xlate-tables/xlate/internal/finding"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// originalVectorFolder holds the deletion vectors that an original gets. Under a name of
// letters alone, every reader finds them by a relative path, and VACUUM deletes those that are replaced.
const originalVectorFolder = "xlatevectors"

// RowTrackingFeature obliges writers to number every row.
const RowTrackingFeature = "rowTracking"

// honouredFeatures are those whose demands on a writer an Original meets, or a plan asks about.
var honouredFeatures = []string{
	"allowColumnDefaults", "appendOnly", "changeDataFeed", "checkConstraints", "checkpointProtection", "clustering", "domainMetadata",
	"generatedColumns", "identityColumns", inCommitTimesFeature, "invariants", RowTrackingFeature,
}

// Original is a Delta table that another program made. It only gains commits: with no checkpoint of
// xlate's in the log, the table's transactions, domains, tags and tombstones stay as its own writers left them.
type Original struct {
	*Target
	ref string
	// Metadata is what State last found, and Domains too.
	Metadata *delta.Metadata
	Domains  map[string]string
}

// NewOriginal returns the table at root, which ref opens.
func NewOriginal(store storage.Store, root, ref string) *Original {
	return &Original{Target: New(store, root), ref: ref}
}

// OriginalFolders lists the folders in which an original at root gets files.
func OriginalFolders(root string) []string {
	return []string{storage.Join(root, delta.LogFolder), storage.Join(root, originalVectorFolder), storage.Join(root, copyFolder)}
}

// Ref implements history.Target.
func (o *Original) Ref() string { return o.ref }

// State implements history.Target. The protocol lists the features that its versions stand for too.
func (o *Original) State(ctx context.Context) (*history.TargetState, error) {
	log, head, err := o.readHead(ctx)
	if head == nil {
		return nil, err
	}
	schema, err := head.Metadata.Schema()
	if err != nil {
		return nil, &delta.DamageError{Location: storage.Join(o.root, delta.LogFolder), Cause: err}
	}
	state := &history.TargetState{
		Token: token(log.Head(), head.Info), Properties: head.Metadata.Configuration, Head: written(log.Head(), head.Info), Schema: schema,
		Protocol: protocolOf(head.Protocol), Issues: o.obstacles(head),
	}
	// Readers date the head by its file, unless the table says otherwise.
	source, err := delta.Open(ctx, o.store, storage.Canonical(o.root), delta.Options{})
	if err != nil {
		return nil, err
	}
	state.Head.Time = source.Table().Head.Time
	o.Metadata = head.Metadata
	if slices.Contains(state.Protocol.Features, "clustering") {
		forWriters, err := log.ReadWriterState(ctx)
		if err != nil {
			return nil, err
		}
		o.Domains = forWriters.Domains
	}
	return state, nil
}

func protocolOf(p *delta.Protocol) history.Protocol {
	return history.Protocol{DeltaReader: p.MinReaderVersion, DeltaWriter: p.MinWriterVersion, Features: p.Features()}
}

func (o *Original) obstacles(head *delta.Actions) (issues []history.Issue) {
	const newestWriterVersion = 7
	block := func(subject, detail string, args ...any) {
		issues = append(issues, history.Issue{Code: finding.WayBackUnsupported, Subject: subject, Detail: fmt.Sprintf(detail, args...)})
	}
	if head.Protocol.MinWriterVersion > newestWriterVersion {
		block("minWriterVersion", "%s needs Delta writer version %d.", o.ref, head.Protocol.MinWriterVersion)
	}
	for _, feature := range head.Protocol.Features() {
		if !delta.BindsReaders(feature) && !slices.Contains(honouredFeatures, feature) {
			block(feature, "%s demands the feature %q of its writers, which xlate lacks.", o.ref, feature)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(head.Metadata.Configuration)) {
		value := head.Metadata.Configuration[key]
		uniForm := key == "delta.universalFormat.enabledFormats" && value != ""
		if uniForm || strings.HasPrefix(key, "XTABLE_") || strings.HasPrefix(key, "ONETABLE_") {
			block(key, "%s sets %s, so another tool keeps a second format in step with it.", o.ref, key)
		}
	}
	return issues
}

// Sweep implements history.Target.
func (o *Original) Sweep(ctx context.Context) {
	for _, folder := range OriginalFolders(o.root) {
		storage.Sweep(ctx, o.store, folder, nil)
	}
}

// Revert implements history.Target. It leaves _last_checkpoint alone, which is the table's own.
func (o *Original) Revert(ctx context.Context, revert history.Revert) (history.Reverted, error) {
	log, err := delta.ListLog(ctx, o.store, o.root)
	if err != nil {
		return history.Reverted{}, err
	}
	survivor, err := o.survivor(ctx, log, revert)
	if err != nil {
		return history.Reverted{}, err
	}
	if n := len(log.Checkpoints); survivor < 0 || n > 0 && log.Checkpoints[n-1].Version > survivor {
		return history.Reverted{}, fmt.Errorf("%s has a checkpoint of the plan's versions, or none of its own: %w", o.ref, history.ErrBuiltOn)
	}
	logFiles, err := o.logFilesAfter(ctx, survivor)
	if err != nil {
		return history.Reverted{}, err
	}
	vectorsAt := storage.Join(o.root, originalVectorFolder)
	vectors, err := o.vectorFilesOf(ctx, vectorsAt, revert.Plan)
	if err != nil {
		return history.Reverted{}, err
	}
	copies, err := o.copiesOf(ctx, revert.Plan)
	removed := history.Reverted{Versions: int(log.Head() - survivor), Files: len(logFiles) + len(vectors) + len(copies)}
	removed.Commit = o.commitAfter(log, survivor)
	if err != nil || revert.DryRun {
		return removed, err
	}
	return removed, o.remove(ctx, logFiles, slices.Concat(vectors, copies), vectorsAt)
}
