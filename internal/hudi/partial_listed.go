package hudi

import (
	"context"
	"slices"

	"github.com/xlate-tables/xlate/internal/parallel"
)

// listedRoute is the verifier's partial route. It takes the touched groups' files from the folders,
// where the translator's takes them from commits. Commits holds the origin and those after it.
func (s *Source) listedRoute(ctx context.Context, origin int, commits []*commit) (*route, error) {
	from := commits[0].requested
	later := commits[1:]
	// Readers find a commit's files in any folder, whether or not it names them.
	newFiles, err := listFiles(ctx, s.store, s.root, func(named string) bool { return named > from && s.committed(named) })
	if err != nil {
		return nil, err
	}
	p := &past{listed: map[string][]*dataFile{}}
	// touched is true for a group that the origin must have.
	touched := map[groupID]bool{}
	for _, file := range newFiles {
		p.listed[file.written] = append(p.listed[file.written], file)
		touched[file.group] = false
	}
	for _, c := range later {
		for _, id := range c.replaced {
			needed, written := touched[id]
			touched[id] = needed || !written
		}
		for _, file := range c.files {
			touched[file.group] = touched[file.group] || file.previous() != "" && file.previous() <= from
		}
	}
	held, err := s.listGroups(ctx, touched, from)
	if held == nil || err != nil || slices.ContainsFunc(newFiles, func(file *dataFile) bool { return file.log }) {
		return nil, err
	}
	earlier, err := s.readEarlier(ctx, origin, commits[0], nil)
	if earlier == nil || err != nil {
		return nil, err
	}
	for _, c := range earlier {
		c.files = nil
	}
	return s.routeThrough(ctx, p, held, earlier, later)
}

// listGroups returns the base file that each of some groups had at an instant. It is nil if the folders leave a doubt.
func (s *Source) listGroups(ctx context.Context, groups map[groupID]bool, at string) ([]*dataFile, error) {
	folders := partitionsOf(groups)
	list := func(ctx context.Context, i int) (folderListing, error) {
		return listFolder(ctx, s.store, s.root, folders[i], func(id groupID, named string) bool {
			_, wanted := groups[id]
			return wanted && named <= at && s.committed(named)
		})
	}
	newest := map[groupID]*dataFile{}
	files := []*dataFile{}
	for listing, err := range parallel.Ordered(ctx, s.store.Parallelism(s.root), len(folders), list) {
		if err != nil {
			return nil, err
		}
		for _, file := range listing.files {
			switch other := newest[file.group]; {
			case file.log || other != nil && other.written == file.written:
				return nil, nil
			case other == nil || other.written < file.written:
				newest[file.group] = file
			}
		}
		files = append(files, listing.files...)
	}
	for id, needed := range groups {
		if needed && newest[id] == nil {
			return nil, nil // cleaned since
		}
	}
	return slices.DeleteFunc(files, func(file *dataFile) bool { return newest[file.group] != file }), nil
}
