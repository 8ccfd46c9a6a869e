package survey

import (
	"github.com/zeebo/xxh3"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/storage"
)

const (
	// everyFooterUpTo is the number of files up to which every footer is read, even when sampling.
	everyFooterUpTo = 10_000
	// sampleOneIn thins out the files of a larger table.
	sampleOneIn = 100
	// perImport is how many footers are read of a commit that imports files.
	perImport = 256
)

// sampler picks the footers that a plan reads. It depends only on the table.
type sampler struct {
	all bool
	// paths holds the files so far, until there are too many to read them all.
	paths   map[string]bool
	covered map[writerAndSchema]bool
}

type writerAndSchema struct {
	engine, operation string
	schema            *history.Schema
}

func newSampler(all bool) *sampler {
	s := &sampler{all: true, covered: map[writerAndSchema]bool{}}
	if !all {
		s.paths = map[string]bool{}
	}
	return s
}

// count turns to sampling, from this batch on, once the table proves large.
func (s *sampler) count(batch []Step) {
	for _, v := range batch {
		for i := 0; s.paths != nil && i < len(v.Added); i++ {
			s.paths[v.Added[i].Path] = true
			if len(s.paths) > everyFooterUpTo {
				s.all = false
				s.paths = nil
			}
		}
	}
}

// pick returns a test of whether to read the footer of a version's ith file.
func (s *sampler) pick(v *history.Version) func(i int) bool {
	if s.all || len(v.Added) == 0 {
		return func(int) bool { return true }
	}
	kind := writerAndSchema{v.Engine, v.NativeOperation, v.Schema}
	novel := !s.covered[kind]
	s.covered[kind] = true
	stride := (len(v.Added) + perImport - 1) / perImport
	return func(i int) bool {
		return novel && (i == 0 || i == len(v.Added)-1) || v.Imported && i%stride == 0 ||
			xxh3.HashString(storage.Base(v.Added[i].Path))%sampleOneIn == 0
	}
}
