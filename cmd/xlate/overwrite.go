package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/internal/outfile"
	"github.com/xlate-tables/xlate/internal/tables"
)

var contentNames = map[outfile.Content]string{
	outfile.Foreign:     "something that is no plan or report of xlate's",
	outfile.Plan:        "a plan",
	outfile.JSONReport:  "a JSON report, which may be a baseline",
	outfile.OtherReport: "a report",
	outfile.Evidence:    "a result that is signed or has SHA-256 digests, and may be the only evidence of its day",
}

// checkOverwrite refuses a flag's path unless writing there loses at most one of the replaceable kinds of content.
func checkOverwrite(c *cli.Context, flag, path string, replaceable ...outfile.Content) error {
	if streamAt(c, path) != nil {
		return nil
	}
	if folder := enclosingLog(path); folder != "" {
		return errInLog(flag, path, folder)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%s cannot be saved: %w; give another %s", path, err, flag)
	case info.IsDir():
		return usageError("%s is a folder; give %s the name of a file", path, flag)
	case info.Mode().Type() == fs.ModeDevice:
		return usageError("%s is a disk; give %s the name of a file", path, flag)
	case !info.Mode().IsRegular() || info.Size() == 0:
		return nil // a pipe, a terminal or an empty file holds nothing to lose
	}
	content, err := contentOf(path)
	if err != nil {
		return fmt.Errorf("%s exists and cannot be read to see what it holds: %w; give another %s", path, err, flag)
	}
	if content != outfile.Nothing && !slices.Contains(replaceable, content) {
		return usageError("%s holds %s, so it is not overwritten; give another %s", path, contentNames[content], flag)
	}
	return nil
}

func contentOf(path string) (outfile.Content, error) {
	file, err := os.Open(path)
	if err != nil {
		return outfile.Foreign, err
	}
	content, err := outfile.Identify(file)
	return content, errors.Join(err, file.Close())
}

// isSameFile reports whether two paths lead to one regular file.
func isSameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil || !first.Mode().IsRegular() {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

func errInLog(flag, path, folder string) error {
	return usageError("%s is in a table's %s folder, where it could damage the table; give another %s", path, folder, flag)
}

// checkPlansFolder refuses a folder of plans that is, or lies in, a table's log.
func checkPlansFolder(flag, dir string) error {
	if folder := enclosingLog(filepath.Join(dir, "plan.json")); folder != "" {
		return errInLog(flag, dir, folder)
	}
	return nil
}

// enclosingLog returns the name of the table's log folder that a path lies in, if any.
func enclosingLog(path string) string {
	dir, file := filepath.Split(realPath(path))
	for _, format := range tables.Sources {
		folder := format.Info().Folder
		// In a hidden folder, a file's mere name can mean a commit. Other things may share a plain name.
		hidden := strings.IndexAny(folder, "_.") == 0
		inFolder := slices.Contains(strings.Split(dir, string(filepath.Separator)), folder)
		if hidden && inFolder || filepath.Base(dir) == folder && format.IsMetadataFile(file) {
			return folder
		}
	}
	return ""
}

// realPath makes a path absolute and resolves its links, as far as it exists.
func realPath(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}
