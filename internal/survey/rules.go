package survey

import (
	"encoding/json"
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/internal/parquetfile"
)

// Inspector names the facts about a newly added file that a rule needs, such as
// "its partition column is not constant". The footer is nil when it was not
// sampled. It is called concurrently.
type Inspector func(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []Trait

// Rules are a target format's, for one kind of source. They see only the model,
// and do no I/O.
type Rules interface {
	// Inspect is the Inspector for Settle.
	Inspect(schema *history.Schema, file *history.File, footer *parquetfile.Footer) []Trait
	// Settle makes the table-wide choices. It reports findings by adding
	// issues to the survey and its versions.
	Settle(s *Survey) (Settlement, error)
	// Translator applies the choices that Settle returned.
	Translator(choices json.RawMessage, protocol history.Protocol) (Translator, error)
}

// Settlement is a target's table-wide choices.
type Settlement struct {
	// Choices is saved in the plan as JSON. It holds no file lists, and no
	// integers beyond 53 bits.
	Choices    any
	Protocol   history.Protocol
	Properties map[string]string // to set on the target
}

// Translator restates versions in the target format's terms. Each one sees the
// plan's versions once, oldest first.
type Translator interface {
	// Schema returns the target's schema at a version, with the source's keys,
	// and the same pointer while nothing changes. The planner proves, for each
	// live layout, that it reads the same columns as the source's schema.
	Schema(at history.Mark, source *history.Schema) (*history.Schema, error)
	// File returns an added file as the target lists it, given the schemas at
	// its version. The footer may be nil unless the source's metadata was lacking.
	// It is called concurrently, and must not change its arguments.
	File(source, target *history.Schema, file *history.File, footer *parquetfile.Footer) *history.File
}

// Notes say what is true of one pair of formats alone. They change nothing
// that is written, and any of them may be unset.
type Notes struct {
	From, To history.Format
	// Inside is the note for a new target that lies in its source's folder.
	Inside history.Issue
	// Inspect finds the traits of which Report speaks.
	Inspect Inspector
	Report  func(*Survey)
}

// DecodeRules reads the choices that a plan saved.
func DecodeRules(saved json.RawMessage, choices any) error {
	if err := json.Unmarshal(saved, choices); err != nil {
		return fmt.Errorf("the plan's rules are malformed: %w", err)
	}
	return nil
}
