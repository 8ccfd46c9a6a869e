package report

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
)

// The page runs no script, so an outer page measures it in frames.
const measuringPage = `<!doctype html><body onload="document.body.textContent = JSON.stringify(
[...document.querySelectorAll('iframe')].map(frame => {
  const page = frame.contentDocument, root = page.documentElement;
  return {
    Name: frame.name, Overflow: root.scrollWidth - root.clientWidth, Height: root.scrollHeight,
    Bars: [...page.querySelectorAll('.bars i')].filter(bar => bar.offsetWidth > 0 && bar.offsetHeight > 0).length,
    Foreign: page.querySelectorAll('script, img').length + frame.contentWindow.performance.getEntriesByType('resource').length,
    Styled: frame.contentWindow.getComputedStyle(page.querySelector('header')).borderLeftWidth != '0px',
  };
}))">`

func TestPageInABrowser(t *testing.T) {
	pages := map[string]string{
		"/large":   showPlan(t, samplePlan(10_000, 1000, "orders"), "p.json", "html"),
		"/hostile": showPlan(t, samplePlan(7, 3, hostileText+strings.Repeat("W", 100)), "p.json", "html"),
		"/":        measuringPage,
	}
	for _, frame := range []string{"large 360", "large 1280", "hostile 360"} {
		page, width, _ := strings.Cut(frame, " ")
		pages["/"] += fmt.Sprintf(`<iframe name="%s" src="/%s" width="%s"></iframe>`, frame, page, width)
	}
	var frames []struct {
		Name                            string
		Overflow, Height, Bars, Foreign int
		Styled                          bool
	}
	if err := json.Unmarshal([]byte(bodyInBrowser(t, pages)), &frames); err != nil || len(frames) != 3 {
		t.Fatalf("the browser measured %v: %v", frames, err)
	}
	for _, frame := range frames {
		if frame.Overflow > 0 || frame.Height > 12_000 || frame.Bars < 4 || frame.Foreign > 0 || !frame.Styled {
			t.Errorf("want a styled page of a few screens with a chart, no sideways scrolling and nothing loaded; got %+v", frame)
		}
	}
}

// bodyInBrowser serves some pages by path, and returns the JSON that "/" leaves as its body.
func bodyInBrowser(t *testing.T, pages map[string]string) string {
	t.Helper()
	browser, err := exec.LookPath(cmp.Or(os.Getenv("CHROMIUM"), "chromium"))
	if err != nil || testing.Short() {
		t.Skip("needs chromium on PATH, or its path in CHROMIUM, and no -short")
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, pages[r.URL.Path])
	}))
	defer server.Close()
	arguments := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
		"--no-proxy-server", "--user-data-dir=" + t.TempDir(), "--dump-dom", server.URL,
	}
	if os.Geteuid() == 0 {
		arguments = append(arguments, "--no-sandbox") // it refuses to start as root otherwise
	}
	dom, err := exec.CommandContext(t.Context(), browser, arguments...).Output()
	body := regexp.MustCompile(`(\[\{.*\}\])</body>`).FindSubmatch(dom)
	if err != nil || body == nil {
		t.Fatalf("%s: %v\n%s", browser, err, dom)
	}
	return html.UnescapeString(string(body[1]))
}
