package deltawrite

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"sync"

	"github.com/klauspost/compress/s2"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/xlate-tables/xlate/internal/parallel"
	"github.com/xlate-tables/xlate/internal/parquetfile/parquetwrite"
	"github.com/xlate-tables/xlate/internal/tempfile"
)

const (
	// statsInMemory is how many bytes of pages are held before the rest go to a temporary file.
	statsInMemory = 1 << 20
	// A page has this many files on average, or ends at this much text.
	filesPerPage, maxPageText = 128, 1 << 20
	// The levels of a checkpoint's row that is an add, and of its statistics.
	addLevel, statsLevel = 1, 2
	// packers is how many pages are compressed at once.
	packers = 4
)

// endsPage goes by the file, not by its position, so that a removal leaves the
// other pages as they are, and a resumed run cuts them where the first did.
func endsPage(path string, text int) bool {
	return text >= maxPageText || xxh3.HashString(path)%filesPerPage == 0
}

// statsStore keeps the statistics of the live files, which are most of their
// records. Only checkpoints need them again, so they are kept as a checkpoint's
// compressed pages, and copied into each for as long as a page's files are live.
type statsStore struct {
	// open is the page that is being added to, and gathered what it holds.
	open     *parquetwrite.PackedPage
	gathered *parquetwrite.Page
	text     int
	packing  errgroup.Group

	mu      sync.Mutex // guards the rest while pages are being packed
	budget  int
	spill   *tempfile.File
	spilled int64
	// noSpill means that there is no room for a temporary file, so memory must do.
	noSpill bool
}

// statsRef is one of a page's values: its number, and where it lies among them.
type statsRef struct {
	page              *parquetwrite.PackedPage
	place, start, end int32
}

func newStatsStore(budget int) *statsStore {
	s := &statsStore{budget: budget}
	s.packing.SetLimit(packers)
	return s
}

var (
	gatherers   = sync.Pool{New: func() any { return &parquetwrite.Page{MaxDefinition: statsLevel} }}
	pagePackers = sync.Pool{New: func() any { return new(parquetwrite.Packer) }}
)

func addStats(page *parquetwrite.Page, text []byte) {
	if len(text) == 0 {
		page.Null(0, addLevel)
	} else {
		parquetwrite.AddText(page, 0, text)
	}
}

// keep stores a file's statistics.
func (s *statsStore) keep(path string, text []byte) statsRef {
	if s.open == nil {
		s.open = &parquetwrite.PackedPage{}
		s.gathered = gatherers.Get().(*parquetwrite.Page)
		s.text = 0
	}
	addStats(s.gathered, text)
	end := len(s.gathered.Values())
	ref := statsRef{s.open, int32(s.gathered.Count() - 1), int32(end - len(text)), int32(end)}
	s.text += len(text)
	if endsPage(path, s.text) {
		page, gathered := s.open, s.gathered
		s.open = nil
		s.gathered = nil
		s.packing.Go(func() error { return parallel.Guard(func() error { return s.pack(page, gathered) }) })
	}
	return ref
}

func (s *statsStore) pack(page *parquetwrite.PackedPage, gathered *parquetwrite.Page) (err error) {
	packer := pagePackers.Get().(*parquetwrite.Packer)
	defer pagePackers.Put(packer)
	*page, err = packer.Pack(gathered)
	if err != nil {
		return err
	}
	gatherers.Put(gathered)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.budget -= len(page.Data)
	if s.budget < 0 && !s.noSpill {
		s.noSpill = s.writeOut(page.Data) != nil
		if !s.noSpill {
			page.Data = nil
			page.Aside = io.NewSectionReader(s.spill, s.spilled, int64(page.Length))
			s.spilled += int64(page.Length)
			return nil
		}
	}
	page.Data = bytes.Clone(page.Data)
	return nil
}

func (s *statsStore) writeOut(packed []byte) (err error) {
	if s.spill == nil {
		s.spill, err = tempfile.Create("statistics")
		if err != nil {
			return err
		}
	}
	_, err = s.spill.WriteAt(packed, s.spilled)
	return err
}

func (s *statsStore) close() {
	_ = s.packing.Wait()
	s.spill.Discard()
	s.spill = nil
}

// statsReader reads statistics back, until more are stored. It is quick on
// records in their order.
type statsReader struct {
	store        *statsStore
	page         *parquetwrite.PackedPage
	packed, body []byte
}

func (s *statsStore) reader() (*statsReader, error) { return &statsReader{store: s}, s.packing.Wait() }

// wholePage returns the stored page that holds these records' statistics and no others, or nil.
func (r *statsReader) wholePage(records []*record) *parquetwrite.PackedPage {
	page := records[0].stats.page
	for i, record := range records {
		if record.stats.page != page || int(record.stats.place) != i {
			return nil
		}
	}
	if page == r.store.open || page.Count != len(records) {
		return nil
	}
	return page
}

func (r *statsReader) read(ref statsRef) ([]byte, error) {
	if ref.page == r.store.open {
		return r.store.gathered.Values()[ref.start:ref.end], nil
	}
	if ref.page != r.page {
		if err := r.unpack(ref.page); err != nil {
			return nil, lostStats(err)
		}
	}
	return r.body[ref.page.ValuesAt:][ref.start:ref.end], nil
}

func (r *statsReader) unpack(page *parquetwrite.PackedPage) (err error) {
	packed := page.Data
	if packed == nil {
		r.packed, err = page.ReadBack(r.packed)
		if err != nil {
			return err
		}
		packed = r.packed
	}
	r.page = page
	r.body, err = s2.Decode(r.body[:cap(r.body)], packed)
	return err
}

func lostStats(err error) error {
	return fmt.Errorf("statistics that were set aside in %s cannot be read back: %w; run apply again", os.TempDir(), err)
}
