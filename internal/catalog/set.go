package catalog

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync"

	"github.com/xlate-tables/xlate/internal/storage"
)

// Set holds catalogs' definitions and their opened clients, so that tables
// share tokens and connections. It is safe for concurrent use.
type Set struct {
	client *http.Client
	// defined is by lower-case name, and never changes.
	defined map[string]settings
	// opened maps a catalog's name and settings to its *slot.
	opened *sync.Map
}

// slot lets one caller open a catalog while the others wait.
type slot struct {
	mu      sync.Mutex
	catalog *Opened
}

// NewSet returns a set whose definitions come ahead of any file or variable.
// They take PyIceberg's property names, and Java's. If client
// is not nil, all HTTP requests go through it.
func NewSet(definitions map[string]map[string]string, client *http.Client) *Set {
	set := &Set{client: client, defined: map[string]settings{}, opened: new(sync.Map)}
	for name, properties := range definitions {
		set.defined[strings.ToLower(name)] = maps.Clone(properties)
	}
	return set
}

type setKey struct{}

// WithSet returns a context whose work uses a set.
func WithSet(ctx context.Context, set *Set) context.Context {
	return context.WithValue(ctx, setKey{}, set)
}

// SetFrom returns the context's set, or a new one.
func SetFrom(ctx context.Context) *Set {
	if set, ok := ctx.Value(setKey{}).(*Set); ok {
		return set
	}
	return NewSet(nil, nil)
}

// With defines one more catalog, for the work under the returned context alone.
func With(ctx context.Context, name string, properties map[string]string) context.Context {
	extended := *SetFrom(ctx)
	extended.defined = maps.Clone(extended.defined)
	extended.defined[strings.ToLower(name)] = maps.Clone(properties)
	return WithSet(ctx, &extended)
}

// Open returns the catalog that the context's set, .pyiceberg.yaml or PYICEBERG_* defines.
func Open(ctx context.Context, name string) (*Opened, error) {
	set := SetFrom(ctx)
	s, err := set.settingsOf(name)
	if err != nil {
		return nil, err
	}
	s = s.respelled()
	kind, err := s.kind(name)
	if err != nil {
		return nil, err
	}
	value, _ := set.opened.LoadOrStore(fmt.Sprintf("%q %q", name, s), new(slot))
	cached := value.(*slot)
	cached.mu.Lock()
	defer cached.mu.Unlock()
	if cached.catalog == nil {
		cached.catalog, err = set.open(ctx, name, kind, s)
	}
	return cached.catalog, s.failed(Name{Catalog: name}, err)
}

func (set *Set) settingsOf(name string) (settings, error) {
	if defined, ok := set.defined[strings.ToLower(name)]; ok {
		return defined, nil
	}
	return configured(name)
}

func (set *Set) open(ctx context.Context, name, kind string, s settings) (*Opened, error) {
	err := s.refuseUnknown()
	if err != nil {
		return nil, err
	}
	opened := &Opened{Kind: kind, Access: storage.Access{Settings: storage.OfStores(s)}, MetadataLimit: s.metadataLimit(kind)}
	switch kind {
	case "rest":
		opened.Catalog, err = openREST(ctx, set.client, s)
	case "glue":
		opened.Catalog, err = openGlue(ctx, set.client, s)
	case "hive":
		opened.Catalog, err = openHive(set.client, s)
	case "unity":
		opened.Catalog, err = openUnity(ctx, set.client, name, s)
	default:
		opened.Catalog, err = openSQL(ctx, name, s)
	}
	if err != nil {
		return nil, err
	}
	opened.keeper, _ = opened.Catalog.(namespaceKeeper)
	if server, ok := opened.Catalog.(*rest); ok {
		opened.Access.Settings = server.trustedStorage()
		opened.WritesMetadata = true
		opened.HeadOnly = server.settings.isTrue("nessie.is-nessie-catalog")
	}
	return opened, nil
}
