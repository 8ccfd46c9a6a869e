package storage

import "context"

// earlyPublisher is a Store that can write files out of sight before it publishes them.
type earlyPublisher interface {
	publishInTurn(ctx context.Context, turn func() error, files []File) error
}

// PublishInTurn is Publish for files that must follow others, which are still
// on their way. Turn waits for those, and may be called again. If it fails,
// none of the files appears. A local disk writes them out of sight meanwhile.
func PublishInTurn(ctx context.Context, store Store, turn func() error, files ...File) error {
	if early, ok := store.(earlyPublisher); ok && len(files) > 0 {
		return early.publishInTurn(ctx, turn, files)
	}
	if err := turn(); err != nil || len(files) == 0 {
		return err
	}
	return store.Publish(ctx, files...)
}

func (r router) publishInTurn(ctx context.Context, turn func() error, files []File) error {
	return r.run(files[0].Location, func(s Store) error { return PublishInTurn(ctx, s, turn, files...) })
}
