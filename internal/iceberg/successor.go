package iceberg

import (
	"context"
	"fmt"
	"slices"

	"github.com/xlate-tables/xlate/internal/storage"
)

// successorOf returns the newest of the candidates that may have replaced a
// metadata file, or "". A catalog that takes over a path-based table leaves its
// hint alone, and numbers its own files from zero.
func successorOf(ctx context.Context, store storage.Store, file string, candidates []candidate) (string, error) {
	successor := ""
	for _, pathBased := range []bool{isPathBased(file), !isPathBased(file)} {
		at := slices.IndexFunc(candidates, func(c candidate) bool { return isPathBased(c.location) == pathBased })
		if at < 0 || pathBased == isPathBased(file) && candidates[at].number <= fileNumber(file) {
			continue
		}
		later, err := follows(ctx, store, candidates[at].location, file)
		if err != nil {
			return "", err
		}
		if later {
			successor = candidates[at].location
			file = successor
		}
	}
	return successor, nil
}

// follows reports whether one metadata file came after another. It fails if they are two lines of one table.
func follows(ctx context.Context, store storage.Store, file, earlierFile string) (bool, error) {
	later, err := readOutline(ctx, store, file)
	if err != nil {
		return false, err
	}
	earlier, err := readOutline(ctx, store, earlierFile)
	if err != nil {
		return false, err
	}
	switch {
	case later.logs(earlierFile):
		return true, nil
	case earlier.logs(file):
		return false, nil
	case isPathBased(file) == isPathBased(earlierFile):
		return later.UUID == earlier.UUID || later.Updated > earlier.Updated, nil
	case slices.ContainsFunc(later.MetadataLog, func(e outlineEntry) bool {
		return isPathBased(e.File) == isPathBased(earlierFile) && earlier.logs(e.File)
	}):
		return false, fmt.Errorf(
			"%s and %s each continue the table, one by its path and one in a catalog; give the one that its readers use: %w",
			earlierFile,
			file,
			errForked,
		)
	default:
		return later.Updated > earlier.Updated, nil
	}
}

func (o outline) logs(file string) bool {
	return slices.ContainsFunc(o.MetadataLog, func(e outlineEntry) bool { return storage.Base(e.File) == storage.Base(file) })
}

// Rivals implements history.Source.
func (s *Source) Rivals(ctx context.Context) ([]string, error) {
	candidates, err := listCandidates(ctx, s.store, storage.Dir(s.location))
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(c candidate) bool { return c.location == s.location })
	heads, err := possibleHeads(ctx, s.store, slices.Insert(candidates, 0, candidate{s.location, fileNumber(s.location)}))
	if err != nil {
		return nil, err
	}
	return heads[1:], nil
}
