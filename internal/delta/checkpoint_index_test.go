package delta

import (
	"reflect"
	"testing"

	"github.com/xlate-tables/xlate/internal/fixture"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/warm"
)

func TestARememberedCheckpointReadsAsTheFileDoes(t *testing.T) {
	withSidecars := 0
	for _, name := range fixture.Names(t, "delta") {
		ctx := warm.With(t.Context(), warm.New(1<<20).Memory())
		log, err := ListLog(ctx, storage.New(), fixture.Extract(t, name).Dir)
		if err != nil {
			t.Fatal(err)
		}
		checkpoint := log.CheckpointAtOrBefore(log.Head())
		if checkpoint == nil {
			continue
		}
		cold, coldErr := log.ReadCheckpoint(ctx, checkpoint, NoFiles)
		err = log.Replay(ctx, []string{}, WithoutStats, func([]FileAction) {})
		if coldErr != nil || err != nil || log.indexOf(ctx, checkpoint) == nil {
			t.Fatal(name, "is not remembered:", coldErr, err)
		}
		if remembered, _ := log.ReadCheckpoint(ctx, checkpoint, NoFiles); !reflect.DeepEqual(remembered, cold) {
			t.Errorf("%s: got %+v, want %+v", name, remembered, cold)
		}
		withSidecars += min(len(cold.sidecars), 1)
	}
	if withSidecars == 0 {
		t.Error("no fixture has sidecars")
	}
}
