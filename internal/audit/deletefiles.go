package audit

import (
	"strings"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

// deleteFiles follows those that xlate wrote for an Iceberg target.
type deleteFiles struct {
	// live counts each Puffin file's live vectors, and shared holds those that have had several.
	live       map[string]int
	shared     map[string]bool
	lastShared string
	// misplaced is a position delete file in the metadata folder.
	misplaced string
}

func (s *deleteFiles) see(v *history.Version, translated bool) {
	if s.live == nil {
		s.live = map[string]int{}
		s.shared = map[string]bool{}
	}
	for _, file := range v.Removed {
		if puffin := puffinOf(file); s.live[puffin] > 0 {
			s.live[puffin]--
		}
	}
	for _, file := range v.Added {
		path := firstDeleteFile(file)
		if s.misplaced == "" && strings.HasSuffix(path, ".parquet") && storage.Base(storage.Dir(path)) == icebergMetadata {
			s.misplaced = path
		}
		puffin := puffinOf(file)
		if _, known := s.live[puffin]; puffin == "" || !known && !translated {
			continue
		}
		s.live[puffin]++
		if s.live[puffin] > 1 {
			s.shared[puffin] = true
		}
	}
	for puffin := range s.shared {
		if s.live[puffin] == 0 {
			delete(s.shared, puffin)
		}
	}
	if len(s.shared) > 0 {
		s.lastShared = v.ID
	}
}

func (a *Audit) checkDeleteFiles(r *Report) {
	const shared = "Up to version %s, deletion vectors share a Puffin file. " +
		"After a cutover, Iceberg's expireSnapshots() deletes that file with the first of them."
	const misplaced = "Delete files such as %s lie in the metadata folder, where Trino's remove_orphan_files deletes them."
	const move = "Copies each delete file or vector to a file of its own in the folder data, " +
		"and gives the snapshots manifests that list those."
	files := &a.deleteFiles
	r.LastSharedVectors = files.lastShared
	// Other programs' manifests, and snapshots that a server holds, cannot be written again.
	r.Mends.DeleteFiles = files.lastShared+files.misplaced != "" && !a.foreign && !a.table.Served
	switch {
	case r.Mends.DeleteFiles && files.lastShared != "":
		r.add(SharedVectors, move, shared, files.lastShared)
	case r.Mends.DeleteFiles:
		r.add(DeleteFiles, move, misplaced, files.misplaced)
	case files.misplaced != "":
		r.add(
			DeleteFiles,
			"",
			misplaced+" Spark's rewrite_position_delete_files replaces them, once the snapshots before it have expired.",
			files.misplaced,
		)
	case files.lastShared != "" && a.cutOver && a.table.Properties["gc.enabled"] != "false":
		r.Mends.StopCollection = true
		r.add(SharedVectors, "Sets gc.enabled=false. Another cutover plan turns it on again once that is safe.", shared, files.lastShared)
	}
}

func firstDeleteFile(file *history.File) string {
	if file.Deletes != nil {
		if files := file.Deletes.Locations(); len(files) > 0 {
			return files[0]
		}
	}
	return ""
}

func puffinOf(file *history.File) string {
	if path := firstDeleteFile(file); strings.HasSuffix(path, ".puffin") {
		return path
	}
	return ""
}
