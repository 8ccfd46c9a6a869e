package icebergwrite

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/catalog"
	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// demands is what a catalog asks of a table's next commit, so that a plan can say what would fail.
type demands struct {
	fixedNames    map[string]int32
	metadataBytes int64
}

// snapshotBytes is about what a snapshot and its stamps take in a metadata file, without their paths.
const snapshotBytes = 1200

// Abilities implements history.Target.
func (t *CatalogTarget) Abilities() history.Abilities {
	abilities := t.Target.Abilities()
	abilities.OnlyAppends = t.entry.catalog.WritesMetadata
	abilities.Obstacle = t.entry.vetting.Obstacle
	abilities.NewNamespaces = t.entry.vetting.NewNamespaces()
	abilities.SimilarNamespace = t.entry.vetting.Similar
	abilities.FixedNames = t.demands.fixedNames
	abilities.MetadataBytes = t.demands.metadataBytes
	abilities.VersionBytes = int64(snapshotBytes + len(t.dir) + len(t.place.Root))
	abilities.MetadataLimit = t.entry.catalog.MetadataLimit
	if t.entry.catalog.HeadOnly {
		abilities.Obstacle = fmt.Sprintf("The catalog of %s is Nessie, which serves only a table's newest snapshot, "+
			"so its readers would get no history. Use a path or another catalog as the target.", t.entry.name)
	}
	return abilities
}

func (t *CatalogTarget) vetNewTable(ctx context.Context) (err error) {
	t.entry.vetting, err = t.entry.catalog.Vet(ctx, catalog.NewTable{
		Name:          t.entry.name,
		Format:        history.Iceberg,
		Location:      cmp.Or(t.newLocation, t.location),
		MetadataApart: t.place.AtRoot,
		HasNeighbours: t.hasNeighbours,
	})
	return err
}

// hasNeighbours reports whether the folder for catalogs' tables holds another than this one's.
func (t *CatalogTarget) hasNeighbours(ctx context.Context) (bool, error) {
	objects, err := t.store.List(ctx, t.place.Homes[0], storage.Names)
	isOther := func(object storage.Object) bool { return storage.Base(object.Location) != storage.Base(t.Folder()) }
	return slices.ContainsFunc(objects, isOther), err
}

func (t *CatalogTarget) noteDemands(m *loadedMetadata) {
	t.demands.metadataBytes = int64(m.size)
	if !t.entry.catalog.WritesMetadata {
		return
	}
	t.demands.fixedNames = map[string]int32{}
	for _, spec := range m.Specs {
		for _, field := range spec.Fields {
			t.demands.fixedNames[field.Name] = 0
			if field.Transform == history.Identity {
				t.demands.fixedNames[field.Name] = field.SourceID
			}
		}
	}
}
