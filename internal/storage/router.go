package storage

import (
	"context"
)

// New returns a store for local files. A Pool makes those that also reach buckets.
func New() Store { return NewPool(Options{}).NewStore() }

// WithoutLocalFiles returns a store that refuses local files, except below the
// given folders. A table in a bucket has no business naming them.
func WithoutLocalFiles(store Store, except ...string) Store {
	return router{stores: []Store{store}, pick: func(location string) (int, error) {
		if !IsLocal(location) {
			return 0, nil
		}
		for _, dir := range except {
			if _, below := Relative(dir, Canonical(location)); below || dir == location {
				return 0, nil
			}
		}
		return 0, notNamed(location, Dir(location))
	}}
}

// router passes each call to the store that serves its location.
type router struct {
	stores []Store
	pick   func(location string) (int, error)
}

func routed[T any](r router, location string, call func(Store) (T, error)) (result T, err error) {
	at, err := r.pick(location)
	if err != nil {
		return result, err
	}
	return call(r.stores[at])
}

func (r router) run(location string, call func(Store) error) error {
	at, err := r.pick(location)
	if err != nil {
		return err
	}
	return call(r.stores[at])
}

func (r router) Read(ctx context.Context, location string) ([]byte, error) {
	return routed(r, location, func(s Store) ([]byte, error) { return s.Read(ctx, location) })
}

func (r router) ReadAt(ctx context.Context, location string, offset, length int64) ([]byte, error) {
	return routed(r, location, func(s Store) ([]byte, error) { return s.ReadAt(ctx, location, offset, length) })
}

func (r router) ReadTail(ctx context.Context, location string, length int64) ([]byte, int64, error) {
	at, err := r.pick(location)
	if err != nil {
		return nil, 0, err
	}
	return r.stores[at].ReadTail(ctx, location, length)
}

func (r router) Stat(ctx context.Context, location string) (Object, error) {
	return routed(r, location, func(s Store) (Object, error) { return s.Stat(ctx, location) })
}

func (r router) List(ctx context.Context, dir string, interest Interests) ([]Object, error) {
	return routed(r, dir, func(s Store) ([]Object, error) { return s.List(ctx, dir, interest) })
}

func (r router) Sizes(ctx context.Context, locations []string) ([]int64, error) {
	picks := make([]int, len(locations))
	shares := make([][]string, len(r.stores))
	for i, location := range locations {
		var err error
		picks[i], err = r.pick(location)
		if err != nil {
			return nil, err
		}
		shares[picks[i]] = append(shares[picks[i]], location)
	}
	answers := make([][]int64, len(r.stores))
	for at, share := range shares {
		var err error
		answers[at], err = r.stores[at].Sizes(ctx, share)
		if err != nil {
			return nil, err
		}
	}
	sizes := make([]int64, len(locations))
	for i, at := range picks {
		sizes[i] = answers[at][0]
		answers[at] = answers[at][1:]
	}
	return sizes, nil
}

func (r router) Stage(ctx context.Context, location string, data []byte) error {
	return r.run(location, func(s Store) error { return s.Stage(ctx, location, data) })
}

func (r router) Compose(ctx context.Context, location string, write func(Composer) error) error {
	at, err := r.pick(location)
	if err != nil {
		return err
	}
	return r.stores[at].Compose(ctx, location, copyingWith(write, func(out Composer, source string, offset, length int64) error {
		from, err := r.pick(source)
		switch {
		case err != nil:
			return err
		case from == at:
			return out.CopyRange(source, offset, length)
		default:
			return streamRange(ctx, r.stores[from], out, source, offset, length)
		}
	}))
}

// Publish takes the files of one table, so one store serves them all. Only
// the first store leaves staged files to flush.
func (r router) Publish(ctx context.Context, turn Turn, files ...File) error {
	if len(files) == 0 {
		return r.stores[0].Publish(ctx, turn)
	}
	return r.run(files[0].Location, func(s Store) error { return s.Publish(ctx, turn, files...) })
}

func (r router) Replace(ctx context.Context, location string, data []byte) error {
	return r.run(location, func(s Store) error { return s.Replace(ctx, location, data) })
}

func (r router) Delete(ctx context.Context, location string) error {
	return r.run(location, func(s Store) error { return s.Delete(ctx, location) })
}

func (r router) Obstacle(ctx context.Context, dir string, change Change) (string, error) {
	return routed(r, dir, func(s Store) (string, error) { return s.Obstacle(ctx, dir, change) })
}

func (r router) Encryption(ctx context.Context, dir string) (string, error) {
	return routed(r, dir, func(s Store) (string, error) { return s.Encryption(ctx, dir) })
}

func (r router) Parallelism(dir string) int {
	at, _ := r.pick(dir)
	return r.stores[at].Parallelism(dir)
}

func (r router) Admit(location string, access Access) {
	for _, store := range r.stores {
		store.Admit(location, access)
	}
}
