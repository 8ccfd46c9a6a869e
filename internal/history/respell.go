package history

import (
	"context"
)

// WithPaths returns a Writer that passes each file's path through spell.
func WithPaths(writer Writer, spell func(path string) string) Writer {
	return respelling{writer, spell}
}

type respelling struct {
	Writer
	spell func(string) string
}

func (r respelling) Write(ctx context.Context, v *Version) (string, error) {
	respelled := *v
	respelled.Removed = r.files(v.Removed)
	respelled.Added = r.files(v.Added)
	return r.Writer.Write(ctx, &respelled)
}

func (r respelling) files(files []*File) []*File {
	respelled := make([]*File, len(files))
	for i, file := range files {
		respelled[i] = file
		if path := r.spell(file.Path); path != file.Path {
			changed := *file
			changed.Path = path
			respelled[i] = &changed
		}
	}
	return respelled
}
