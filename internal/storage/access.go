package storage

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"sync"
)

// Access says how to reach a location. The zero Access uses the pool's
// settings, then the environment.
type Access struct {
	// Settings are a catalog's, with PyIceberg's or Java's names, such as s3.endpoint.
	Settings map[string]string
	// Renew, if set, returns settings to replace ones that have expired.
	Renew func(ctx context.Context) (map[string]string, error)
	// ReadOnly, if set, is the Obstacle to any change there.
	ReadOnly string
}

// grant is the Access for the locations below a prefix.
type grant struct {
	renew func(ctx context.Context) (map[string]string, error)
	// endpoint is empty where the environment chooses it.
	endpoint string

	readOnly string

	mu       sync.Mutex
	settings map[string]string
	// identity is equal for grants that can share a client.
	identity string
}

func (g *grant) current() (settings map[string]string, identity string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.settings, g.identity
}

// refresh replaces the settings, unless another request has done so already.
func (g *grant) refresh(ctx context.Context, stale string, defaults map[string]string) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.identity != stale {
		return nil
	}
	settings, err := g.renew(ctx)
	if err == nil {
		g.set(withDefaults(settings, defaults))
	}
	return err
}

func (g *grant) set(settings map[string]string) {
	g.settings = settings
	g.identity = fmt.Sprintf("%q", settings)
}

// Admit implements Store. The zero Access keeps what a catalog has granted.
func (r *remote) Admit(location string, access Access) {
	address, key, err := ParseAddress(location)
	if err != nil {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(access.Settings) == 0 && r.covering(address, key) != nil {
		return
	}
	g := &grant{renew: access.Renew, readOnly: access.ReadOnly}
	g.set(withDefaults(access.Settings, r.defaults))
	g.endpoint = g.settings[providerOf[address.Scheme].Endpoint]
	r.grants[prefix{address, key}] = g
	// Credentials that only read one table are of least use elsewhere on the site.
	if first := r.sites[address.site()]; first == nil || first.readOnly != "" && g.readOnly == "" {
		r.sites[address.site()] = g
	}
}

type prefix struct {
	Address
	key string
}

// covering returns the grant with the longest prefix of a key, or nil.
func (r *remote) covering(address Address, key string) *grant {
	for {
		if g := r.grants[prefix{address, key}]; g != nil || key == "" {
			return g
		}
		key = key[:max(strings.LastIndexByte(key, '/'), 0)]
	}
}

// target is a location, resolved.
type target struct {
	location string
	address  Address
	key      string
	grant    *grant
	bucket   *bucketState
}

func (r *remote) resolve(location string) (target, error) {
	address, key, err := ParseAddress(location)
	if err != nil {
		return target{}, err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	g := r.covering(address, key)
	if g == nil {
		g = r.sites[address.site()]
	}
	if g == nil {
		return target{}, notNamed(location, address.String())
	}
	return target{location, address, key, g, r.bucket(hostedBucket{address, g.endpoint})}, nil
}

func notNamed(location, root string) error {
	root = Redact(root)
	return fmt.Errorf("%s: %w; if the table was copied, add --rewrite-prefix %s=NEW, "+
		"and to read from there, --rewrite-prefix %[3]s=%[3]s", Redact(location), ErrNotNamed, root)
}

// maxClients bounds a bucket's cache of clients. Each set of credentials that
// a catalog vends needs another, and a pool may live for months.
const maxClients = 1024

// client returns the bucket's client for the grant's present settings.
func (p *Pool) client(ctx context.Context, t target, settings map[string]string, identity string) (Bucket, error) {
	b := t.bucket
	b.mu.Lock()
	defer b.mu.Unlock()
	if client := b.clients[identity]; client != nil {
		return client, nil
	}
	if p.open == nil {
		return nil, fmt.Errorf("%s: this store reaches only local files", Redact(t.location))
	}
	if b.region != "" {
		settings = maps.Clone(settings)
		settings["s3.region"] = b.region
	}
	// Clients keep the context for renewing tokens.
	client, err := p.open(context.WithoutCancel(ctx), t.address, settings)
	if err != nil {
		return nil, err
	}
	if len(b.clients) >= maxClients {
		clear(b.clients)
	}
	b.clients[identity] = client
	return client, nil
}
