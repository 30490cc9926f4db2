package text

import (
	"strings"
	"testing"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/fixture"
)

func TestUsersTextStaysText(t *testing.T) {
	const hostile = "a\x1b[2J\r\u202eb%s\xff"
	at := report.Location{Function: hostile, File: hostile, Source: hostile}
	r := report.New(nil)
	s := &report.Subject{Name: hostile, Metrics: metric.Set{}, Caveats: []string{hostile}}
	for _, kind := range []report.SiteKind{report.LineSite, report.AllocSite, report.GoroutineSite, report.PoolSite, report.HandoffSite} {
		s.Sites = append(s.Sites, &report.Site{Kind: kind, Name: hostile, At: at, Values: report.Values{metric.AllocBytes: 1}})
	}
	r.Subjects = append(r.Subjects, s, s)
	var out strings.Builder
	Report(&out, r, Options{All: true})
	if got := out.String(); strings.ContainsAny(got, "\x1b\r\u202e") || strings.Contains(got, "%!") || !strings.Contains(got, `a\x1b[2J\r\u202eb%s`) {
		t.Errorf("got %q", got)
	}
}

func TestAComparisonHasOneLegend(t *testing.T) {
	r := fixture.Results("")["subjects"].(*report.Report) // only its first subject is in the base
	if got := render(r, Options{}); strings.Count(got, "≈ sampled") != 1 {
		t.Errorf("got\n%s", got)
	}
}

func TestAComparisonSaysThatTheProgramFailed(t *testing.T) {
	r := fixture.Results("")["report"].(*report.Report)
	r.Subjects[0].ExitStatus = new(3)
	if got := render(r, Options{}); !strings.Contains(got, "exit status 3") {
		t.Errorf("got\n%s", got)
	}
}

func TestTheDigestLeavesOutAnUnknownPeak(t *testing.T) {
	r := fixture.Results("")["report"].(*report.Report)
	r.Subjects[0].Change = nil
	delete(r.Subjects[0].Metrics, metric.GoroutinePeak)
	if got := render(r, Options{}); !strings.Contains(got, "900 started") || strings.Contains(got, "at once") {
		t.Errorf("got\n%s", got)
	}
}
