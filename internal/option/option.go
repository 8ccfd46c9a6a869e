// Package option defines each option of a plan once: for flags, configs, the Go
// API, and the stamps from which later plans, verify and history inherit it.
package option

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/xlate-tables/xlate/internal/history"
	"github.com/xlate-tables/xlate/plans"
)

// Request is translate.Request, which converts to it and documents its fields.
type Request struct {
	Source        string
	To            string
	Target        string
	Options       plans.Options
	SampleFooters bool
	AllFooters    bool
	Since         time.Time
	Last          int
	Prune         bool
	Readers       []string
	Accept        []string
	By, Reason    string
}

// Cutover is translate.Cutover.
type Cutover struct {
	Retain        time.Duration
	OpenToWriters bool
}

// Values holds all that options can say. Batch folders store a digest of its
// JSON, so the names and order of the fields stay.
type Values struct {
	Request
	// CutsOver asks for a cutover plan, on the terms of Cutover.
	CutsOver bool
	Cutover  Cutover
	// SinceText is Since as it was typed.
	SinceText string `json:"-"`
}

// Kind says how an option is given.
type Kind int

// The kinds.
const (
	Text Kind = iota
	Switch
	// List takes several values, and Set is called for each.
	List
)

// Option is a flag of xlate plan, and the key of a config.
type Option struct {
	Name string
	// Field is its name in the Go API.
	Field string
	Kind  Kind
	// Group and Usage are for help. Backquotes name the value.
	Group, Usage string
	// Choices, if any, are the only values. Case does not matter.
	Choices []string
	// OnlyTo is the target format that it is for. As a config's default, it passes over other tables.
	OnlyTo history.Format

	// One of these three stores a value.
	text   func(*Values) *string
	toggle func(*Values) *bool
	parse  func(*Values, string) error
	// misplaced, if set, reports whether the option is given, which is an error unless the target's format is OnlyTo.
	misplaced func(*Values) bool
	// inherit, if set, merges it with what the target's stamps say.
	inherit func(o Option, merged *Values, target stamped) error
}

// Reads reports whether the option says how to read a source, so that verify and history take it too.
func (o Option) Reads() bool { return o.Group == groupReading }

// Set stores a value as someone typed it. The error starts with the option's name.
func (o Option) Set(values *Values, text string) error {
	text, err := o.choose(text)
	switch {
	case err != nil:
		return err
	case o.toggle != nil:
		*o.toggle(values) = slices.Contains(wordsForOn, text)
	case o.parse != nil:
		if err := o.parse(values, text); err != nil {
			return fmt.Errorf("%s: %s", o.Name, Cause(err))
		}
	default:
		*o.text(values) = text
	}
	return nil
}

var (
	wordsForOn  = []string{"true", "yes", "on"}
	switchWords = []string{"true", "false", "yes", "no", "on", "off"}
)

// choose returns the choice that a text names. An empty text stands for the default.
func (o Option) choose(text string) (string, error) {
	choices := o.Choices
	if o.Kind == Switch {
		choices = switchWords
	}
	if choices == nil || text == "" {
		return text, nil
	}
	if choice := strings.ToLower(text); slices.Contains(choices, choice) {
		return choice, nil
	}
	return "", fmt.Errorf("%s is %q; give one of: %s", o.Name, text, strings.Join(choices, ", "))
}

// Cause is an error's text, for use within another usage error.
func Cause(err error) string { return strings.TrimPrefix(err.Error(), plans.ErrUsage.Error()+": ") }

// AsFlag makes a usage error of one that Set returned.
func AsFlag(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: --%w", plans.ErrUsage, err)
}
