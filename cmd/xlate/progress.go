package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/urfave/cli/v2"

	"github.com/xlate-tables/xlate/translate"
)

// lineInterval spaces the progress lines in a log.
const lineInterval = 5 * time.Second

// progressView shows progress as a bar on a terminal, and as occasional lines elsewhere.
type progressView struct {
	mu       sync.Mutex
	out      io.Writer
	terminal bool
	stage    string
	bar      *progressbar.ProgressBar
	lastLine time.Time
}

// showProgress returns a context that reports to stderr, and a function that
// clears the bar, to call before printing a result.
func showProgress(c *cli.Context) (context.Context, func()) {
	view := &progressView{out: c.App.ErrWriter, lastLine: time.Now()}
	view.terminal = isTerminal(c.App.ErrWriter) && os.Getenv("TERM") != "dumb"
	return translate.WithProgress(c.Context, view.update), func() {
		view.mu.Lock()
		defer view.mu.Unlock()
		view.clear()
	}
}

func (v *progressView) update(stage string, done, total int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	switch {
	case v.terminal:
		v.draw(stage, done, total)
	case time.Since(v.lastLine) < lineInterval:
	case total > 0:
		v.lastLine = time.Now()
		_, _ = fmt.Fprintf(v.out, "%s: %d of %d\n", stage, done, total)
	default:
		v.lastLine = time.Now()
		_, _ = fmt.Fprintf(v.out, "%s: %d\n", stage, done)
	}
}

func (v *progressView) draw(stage string, done, total int) {
	if v.bar == nil || stage != v.stage {
		v.clear()
		if total == 0 {
			total = -1 // a spinner
		}
		v.stage = stage
		v.bar = progressbar.NewOptions(total,
			progressbar.OptionSetWriter(v.out),
			progressbar.OptionSetDescription(stage),
			progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond),
			progressbar.OptionClearOnFinish(),
		)
	}
	_ = v.bar.Set(done)
}

func (v *progressView) clear() {
	if v.bar != nil {
		_ = v.bar.Finish()
		v.bar = nil
	}
}
