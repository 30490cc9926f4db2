package browsertest

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"gotoll/internal/analyze/charts"
	"gotoll/internal/cli"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
	"gotoll/internal/render/html"
	"gotoll/internal/render/layout"
)

// The made-up results of each kind, with plain names and with hostile ones.
var (
	plainResults   = sync.OnceValue(func() map[string]any { return fixture.Results("") })
	hostileResults = sync.OnceValue(func() map[string]any { return fixture.Results(fixture.Hostile) })
)

func reportOf(rec *model.Recording) *report.Report {
	r := fixture.Report(rec)
	charts.Draw(r, rec, false)
	return r
}

func pageOf(t testing.TB, result any, o html.Options) []byte {
	var page bytes.Buffer
	if err := html.Write(&page, layout.Of(result, false), o); err != nil {
		t.Fatal(err)
	}
	return page.Bytes()
}

// saved writes a page to a file, and returns its URL.
func saved(t testing.TB, page []byte) string {
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, page, 0o600); err != nil {
		t.Fatal(err)
	}
	return "file://" + filepath.ToSlash(path)
}

// show opens the page of a result.
func (b *tab) show(result any) {
	b.Helper()
	b.open(saved(b, pageOf(b, result, html.Options{})))
}

// logLine is the gctrace line of a cycle that starts at its number of seconds. The pause is in ms.
func logLine(number int, pause float64, heap string) string {
	return fmt.Sprintf("gc %d @%[1]d.000s 2%%: 0.01+5+%g ms clock, 0.02+1/2/0+0.04 ms cpu, "+
		"%s MB, 42 MB goal, 0 MB stacks, 0 MB globals, 2 P\n", number, pause, heap)
}

// pageOfLog returns the URL of what gotoll report makes of a log.
func pageOfLog(t *testing.T, log string) string {
	needBrowsers(t)
	var page, errors bytes.Buffer
	if status := cli.Main([]string{"report", "--format", "html", "-"}, strings.NewReader(log), &page, &errors); status != 0 {
		t.Fatalf("status %d: %s", status, &errors)
	}
	return saved(t, page.Bytes())
}
