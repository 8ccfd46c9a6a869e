package main

import (
	"io"
	"os"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/translate/report"
)

func outputFormat(c *cli.Context) report.Format { return report.Format(c.String("output")) }

// asksForJSON reads --output from a command line that may be too wrong to parse.
func asksForJSON(app *cli.App, args []string) bool {
	var command *cli.Command
	if len(args) > 0 {
		command = app.Command(args[0])
	}
	var format string
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		if !strings.HasPrefix(args[i], "-") {
			continue
		}
		name, value, hasValue := strings.Cut(strings.TrimLeft(args[i], "-"), "=")
		if !hasValue && i+1 < len(args) && (name == "output" || takesValue(command, name)) {
			i++
			value = args[i]
		}
		if name == "output" {
			format = value
		}
	}
	return report.Format(format) == report.JSON
}

func takesValue(command *cli.Command, name string) bool {
	if command == nil {
		return false
	}
	flag, ok := findFlag(command, name).(cli.DocGenerationFlag)
	return ok && flag.TakesValue()
}

// watchedWriter remembers whether anything was written, so that an error's JSON never follows a result.
type watchedWriter struct {
	io.Writer
	used bool
}

func (w *watchedWriter) Write(data []byte) (int, error) {
	w.used = true
	return w.Writer.Write(data)
}

// leadsTo reports whether a path names the file behind a stream, as /dev/stdout does.
func leadsTo(path string, stream io.Writer) bool {
	if watched, ok := stream.(*watchedWriter); ok {
		stream = watched.Writer
	}
	file, isFile := stream.(*os.File)
	if !isFile || path == os.DevNull {
		return false
	}
	open, err := file.Stat()
	if err != nil {
		return false
	}
	named, err := os.Stat(path)
	return err == nil && os.SameFile(open, named)
}

// streamAt returns stdout or stderr if the path leads there, and otherwise nil.
// Opening such a path again would empty a log that the stream appends to.
func streamAt(c *cli.Context, path string) io.Writer {
	for _, stream := range []io.Writer{c.App.Writer, c.App.ErrWriter} {
		if leadsTo(path, stream) {
			return stream
		}
	}
	return nil
}
