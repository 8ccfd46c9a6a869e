package storage

import (
	"cmp"
	"maps"
	"sync"
	"time"
)

// DefaultRequests is the usual bound on requests to object stores in flight.
const DefaultRequests = 64

// Options says how a Pool reaches object stores.
type Options struct {
	// Open makes a bucket's client. Without it, only local files can be reached.
	Open Opener
	// Settings apply where a catalog gives none. They have PyIceberg's or Java's names.
	Settings map[string]string
	// Requests bounds the requests in flight, or is 0 for DefaultRequests.
	// Local disks are not bounded by it.
	Requests int
	// Pause comes before a request's first retry. Zero means 100 ms.
	Pause time.Duration
}

// Pool holds what stores share: the buckets' clients and the bound on requests.
type Pool struct {
	open     Opener
	defaults map[string]string
	slots    chan struct{}
	pause    time.Duration

	bucketsMu sync.Mutex
	buckets   map[hostedBucket]*bucketState
}

// NewPool returns a pool. It opens no client until one is needed.
func NewPool(options Options) *Pool {
	return &Pool{
		open:     options.Open,
		defaults: maps.Clone(options.Settings),
		slots:    make(chan struct{}, cmp.Or(max(options.Requests, 0), DefaultRequests)),
		pause:    cmp.Or(options.Pause, 100*time.Millisecond),
		buckets:  map[hostedBucket]*bucketState{},
	}
}

// NewStore returns a store for every kind of location. What is admitted to it
// stays out of reach of the pool's other stores.
func (p *Pool) NewStore() Store {
	buckets := &remote{Pool: p, grants: map[prefix]*grant{}, sites: map[string]*grant{}}
	return router{stores: []Store{new(Local), buckets}, pick: func(location string) (int, error) {
		if IsLocal(location) {
			return 0, nil
		}
		return 1, nil
	}}
}

// hostedBucket tells apart the buckets of one name on two servers, of which only one may honour conditional writes.
type hostedBucket struct {
	Address
	endpoint string
}

func (p *Pool) bucket(hosted hostedBucket) *bucketState {
	p.bucketsMu.Lock()
	defer p.bucketsMu.Unlock()
	if p.buckets[hosted] == nil {
		p.buckets[hosted] = &bucketState{clients: map[string]Bucket{}}
	}
	return p.buckets[hosted]
}
