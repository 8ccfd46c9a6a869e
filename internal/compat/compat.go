// Package compat says which engines can read a table that uses given features.
// readers.yaml holds all that is known.
package compat

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// Support is whether a reader returns the right rows.
type Support string

// The kinds of support.
const (
	Yes Support = "yes"
	// Partial means under a condition that a plan cannot check, which the remark gives.
	Partial Support = "partial"
	Unknown Support = "unknown"
	// No means that the reader fails with an error.
	No Support = "no"
	// Wrong means that it gives wrong rows, and no error.
	Wrong Support = "wrong"
)

// Supports lists them from best to worst.
var Supports = []Support{Yes, Partial, Unknown, No, Wrong}

// Fails reports whether the reader is known not to give the right rows.
func (s Support) Fails() bool { return s == No || s == Wrong }

// Evidence is how a cell is known.
type Evidence string

// The kinds of evidence.
const (
	Tested     Evidence = "tested"
	Documented Evidence = "documented"
	None       Evidence = "unknown"
)

// Cell is what is known about one reader and one feature.
type Cell struct {
	Feature  string
	Support  Support
	Evidence Evidence
	// Source is the conformance case of a tested cell, or the address of a documented one.
	Source string
	Remark string
}

// ReaderVerdict is whether one reader can read a table.
type ReaderVerdict struct {
	// Reader is the canonical name, and Title the one to show.
	Reader, Title string
	// Version is the release that its tested cells ran on.
	Version string
	// OtherFormat means that the reader is made for another format alone.
	OtherFormat bool
	// Support is the worst of the cells.
	Support Support
	// Evidence is the best evidence for a failure, and otherwise the weakest among the cells.
	Evidence Evidence
	// Cells has one entry for each feature asked about, in the same order.
	Cells []Cell
}

// With returns the cells that have the given support.
func (v ReaderVerdict) With(support Support) []Cell {
	return slices.DeleteFunc(slices.Clone(v.Cells), func(cell Cell) bool { return cell.Support != support })
}

// Only returns the verdict on the versions that have no other features than these.
func (v ReaderVerdict) Only(features []string) ReaderVerdict {
	v.Cells = slices.DeleteFunc(slices.Clone(v.Cells), func(cell Cell) bool { return !slices.Contains(features, cell.Feature) })
	v.Support, v.Evidence = conclude(v)
	return v
}

// At returns the verdict for the versions that have the given support, leaving out the cells that are worse.
func (v ReaderVerdict) At(support Support) ReaderVerdict {
	worse := func(cell Cell) bool { return slices.Index(Supports, cell.Support) > slices.Index(Supports, support) }
	v.Cells = slices.DeleteFunc(slices.Clone(v.Cells), worse)
	_, v.Evidence = conclude(v)
	v.Support = support
	return v
}

// Readers lists the canonical names.
func Readers() []string {
	var names []string
	for _, reader := range data().Readers {
		names = append(names, reader.Name)
	}
	return names
}

// Engine names a reader. Version is the release that was tested, if one was.
type Engine struct{ Name, Title, Version string }

// Engines lists the readers.
func Engines() []Engine {
	var engines []Engine
	for _, reader := range data().Readers {
		engines = append(engines, Engine{reader.Name, reader.Title, reader.Version})
	}
	return engines
}

// Canonical returns the name under which a reader is listed, whatever its case and punctuation.
func Canonical(name string) (string, error) {
	for _, reader := range data().Readers {
		for _, known := range append([]string{reader.Name, reader.Title}, reader.Aliases...) {
			if letters(known) == letters(name) {
				return reader.Name, nil
			}
		}
	}
	return "", fmt.Errorf("unknown reader %q: choose from %s", name, strings.Join(Readers(), ", "))
}

func letters(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Check gives each reader's verdict on a table that uses the features, of which the first is
// iceberg-v2, iceberg-v3, delta or hudi. A feature that is not listed is unknown to every reader.
func Check(features []string) []ReaderVerdict {
	if len(features) == 0 {
		return nil
	}
	format := formatOf(features[0])
	var verdicts []ReaderVerdict
	for _, reader := range data().Readers {
		verdict := ReaderVerdict{Reader: reader.Name, Title: reader.Title, Version: reader.Version}
		verdict.OtherFormat = !reader.reads(format)
		for _, feature := range features {
			verdict.Cells = append(verdict.Cells, reader.cell(format, feature))
		}
		verdict.Support, verdict.Evidence = conclude(verdict)
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// Lookup returns a feature of a format's targets.
func Lookup(format, name string) (Feature, bool) {
	known := data().Features[format]
	at := slices.IndexFunc(known, func(feature Feature) bool { return feature.Name == name })
	if at < 0 {
		return Feature{}, false
	}
	return known[at], true
}

// CellOf returns what is known of one reader, by its canonical name, and one feature of a format's targets.
func CellOf(name, format, feature string) Cell {
	var named reader
	if at := slices.IndexFunc(data().Readers, func(r reader) bool { return r.Name == name }); at >= 0 {
		named = data().Readers[at]
	}
	return named.cell(format, feature)
}

// Describe says in a few words what a feature of a table is. base is the table's first feature.
func Describe(base, name string) string {
	feature, _ := Lookup(formatOf(base), name)
	return feature.About
}

func formatOf(base string) string {
	format, _, _ := strings.Cut(base, "-")
	return format
}

func conclude(verdict ReaderVerdict) (Support, Evidence) {
	for _, support := range []Support{Wrong, No} {
		if failing := verdict.With(support); len(failing) > 0 {
			return support, firstPresent(failing, Tested, Documented)
		}
	}
	evidence := firstPresent(verdict.Cells, None, Documented, Tested)
	for _, support := range []Support{Unknown, Partial} {
		if len(verdict.With(support)) > 0 {
			return support, evidence
		}
	}
	return Yes, evidence
}

func firstPresent(cells []Cell, order ...Evidence) Evidence {
	for _, evidence := range order {
		if slices.ContainsFunc(cells, func(cell Cell) bool { return cell.Evidence == evidence }) {
			return evidence
		}
	}
	return None
}
