package targets

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
	"github.com/xlate-tables/xlate/internal/tables"
)

type knownKey struct{}

// WithKnown tells the plans under a context where else the user has had their source translated. Each reference names its format.
func WithKnown(ctx context.Context, refs []string) context.Context {
	return context.WithValue(ctx, knownKey{}, refs)
}

// Elsewhere returns those of the known targets that exist, other than the one in the folder own, and the siblings.
func Elsewhere(
	ctx context.Context, store storage.Store, from history.Table, own tables.Ref, siblings []history.Table,
) ([]history.Table, error) {
	refs, _ := ctx.Value(knownKey{}).([]string)
	var found []history.Table
	for _, text := range refs {
		ref, err := tables.ParseRef(text)
		if err != nil {
			return found, err
		}
		isSibling := slices.ContainsFunc(siblings, func(sibling history.Table) bool { return sibling.Ref == ref.String() })
		// A catalog's table has its files in the source's root, so it is a sibling.
		if isSibling || tables.IsCatalog(ref.Location) || ref.Format == own.Format && ref.Location == own.Location {
			continue
		}
		state, err := stateAt(ctx, tables.Place{Store: store, Ref: ref, SourceRoot: from.Location})
		if err != nil {
			return found, fmt.Errorf("the source's other target %s cannot be read: %w", text, err)
		}
		if state != nil && translates(state, from) {
			found = append(found, history.Table{
				Format: ref.Format, Location: ref.Location, Ref: text, Derived: true, Properties: state.Properties,
			})
		}
	}
	return found, nil
}

func stateAt(ctx context.Context, place tables.Place) (*history.TargetState, error) {
	target, err := Open(ctx, place)
	if err != nil {
		return nil, err
	}
	return target.State(ctx)
}

func translates(state *history.TargetState, from history.Table) bool {
	// Once a new owner has been written to, its head has no stamps.
	original := history.Original{
		Table:    state.Head.Stamps[history.StampSourceTable],
		Location: state.Head.Stamps[history.StampSourceLocation],
	}
	_ = json.Unmarshal([]byte(state.Properties[history.PropertyOriginal]), &original) // only a cutover leaves one
	return original.Table == from.ID || original.Location == from.Location
}
