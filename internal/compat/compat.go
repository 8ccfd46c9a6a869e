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

// The kinds of support. Partial means under a condition, which the remark gives.
const (
	Yes     Support = "yes"
	Partial Support = "partial"
	No      Support = "no"
	Unknown Support = "unknown"
)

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
	// Support is the worst of the cells: no, then unknown, then partial. Only No is a known incompatibility.
	Support Support
	// Evidence is the best evidence for a No, and otherwise the weakest among the cells.
	Evidence Evidence
	// Cells has one entry for each feature asked about, in the same order.
	Cells []Cell
}

// With returns the cells that have the given support.
func (v ReaderVerdict) With(support Support) []Cell {
	return slices.DeleteFunc(slices.Clone(v.Cells), func(cell Cell) bool { return cell.Support != support })
}

// Readers lists the canonical names.
func Readers() []string {
	var names []string
	for _, reader := range data().Readers {
		names = append(names, reader.Name)
	}
	return names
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
// iceberg-v2, iceberg-v3 or delta. A feature that is not listed is unknown to every reader.
func Check(features []string) []ReaderVerdict {
	if len(features) == 0 {
		return nil
	}
	format := formatOf(features[0])
	var verdicts []ReaderVerdict
	for _, reader := range data().Readers {
		verdict := ReaderVerdict{Reader: reader.Name, Title: reader.Title, Version: reader.Version}
		verdict.OtherFormat = reader.Only != "" && reader.Only != format
		for _, feature := range features {
			verdict.Cells = append(verdict.Cells, reader.cell(format, feature))
		}
		verdict.Support, verdict.Evidence = conclude(verdict)
		verdicts = append(verdicts, verdict)
	}
	return verdicts
}

// Describe says in a few words what a feature of a table is. base is the table's first feature.
func Describe(base, feature string) string {
	for _, known := range data().Features[formatOf(base)] {
		if known.Name == feature {
			return known.About
		}
	}
	return ""
}

func formatOf(base string) string {
	format, _, _ := strings.Cut(base, "-")
	return format
}

func conclude(verdict ReaderVerdict) (Support, Evidence) {
	if failing := verdict.With(No); len(failing) > 0 {
		return No, firstPresent(failing, Tested, Documented)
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
