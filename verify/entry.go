package verify

import (
	"fmt"

	"github.com/xlate-tables/xlate/internal/history"
)

// entry is a step on its way to the ledger.
type entry struct {
	step
	// at is where its differences are reported.
	at history.Mark
	// problems concern the version as a whole.
	problems []problem
	notes    []Note
	// reason says why the version is not compared, if it is not.
	reason, detail string
	// disputed marks a version whose difference is reported at another step.
	disputed bool
	// mend marks a second version of the target for the same one of the source.
	mend    bool
	schemas *schemas
	checks  []*check
}

func (e *entry) markUncompared(reason, format string, args ...any) {
	e.reason = reason
	e.detail = fmt.Sprintf(format, args...)
}

func (e *entry) note(code, message string) {
	e.notes = append(e.notes, Note{Code: code, Message: message})
}

func (e *entry) addProblem(kind, format string, args ...any) {
	e.problems = append(e.problems, problem{kind: kind, detail: fmt.Sprintf(format, args...)})
}
