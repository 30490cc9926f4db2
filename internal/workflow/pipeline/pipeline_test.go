package pipeline

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/input/recording"
	"gotoll/internal/measure/workload"
)

// stored opens the recording of a fault, without what it holds of the source.
func stored(t *testing.T, fault string) *model.Recording {
	t.Helper()
	rec, err := recording.Open("../../fixture/testdata/rules/" + fault + ".toll")
	if err != nil {
		t.Fatal(err)
	}
	rec.Sources = nil
	return rec
}

// poolSource makes a module in which the line of a Put is as given, and returns the way to it.
func poolSource(t *testing.T, at *report.Location, put string) Source {
	t.Helper()
	dir := t.TempDir()
	head := "package main\n\nimport \"sync\"\n\nvar pool = sync.Pool{New: func() any { return make([]byte, 8) }}\n\nfunc main() {\n\tb := pool.Get().([]byte)\n"
	text := head + strings.Repeat("\n", at.Line-1-strings.Count(head, "\n")) + put + "\n}\n"
	os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module m\n\ngo 1.24\n"), 0o600)
	os.WriteFile(filepath.Join(dir, at.File), []byte(text), 0o600)
	b, err := workload.NewBuilder(t.Context(), workload.Workload{Verb: workload.Run, Dir: dir, Target: []string{"."}}, false, t.TempDir(), io.Discard)
	if err != nil {
		t.Fatal(err)
	}
	return Source{Files: map[string]string{at.File: filepath.Join(dir, at.File)}, Build: b, Inspect: true}
}

func firstFinding(t *testing.T, rec *model.Recording, source Source) report.Finding {
	t.Helper()
	findings := Report(t.Context(), rec, source).Subjects[0].Findings
	if len(findings) == 0 {
		t.Fatal("there is no finding")
	}
	return findings[0]
}

func offersFix(f report.Finding) bool { return strings.HasPrefix(f.Try, "gotoll fix") }

func TestWhetherAnEditFitsIsKeptOutOfTheRecording(t *testing.T) {
	at := firstFinding(t, stored(t, "pool-boxing"), Source{}).At
	for put, fits := range map[string]bool{"\tpool.Put(b[:0])": true, "\tpool.Put(b[:0]); other := &pool; other.Put(1)": false} {
		t.Setenv("GOTOLL_CACHE", t.TempDir())
		rec := stored(t, "pool-boxing")
		live := firstFinding(t, rec, poolSource(t, at, put))
		if live.At.Source != strings.TrimSpace(put) || offersFix(live) != fits {
			t.Errorf("%s: the finding quotes %q, and says %q", put, live.At.Source, live.Try)
		}
		source := rec.Sources[at.Position()]
		if source.Facts == nil || !slices.ContainsFunc(source.Facts.Pools, func(use model.PoolUse) bool { return use.Boxed }) || source.NoEdit != nil {
			t.Errorf("%s: the recording holds %+v", put, source)
		}

		if replay := firstFinding(t, rec, Source{}); replay.Try != live.Try {
			t.Errorf("%s: the same gotoll says %q of the recording, and said %q of the run", put, replay.Try, live.Try)
		}
		t.Setenv("GOTOLL_CACHE", t.TempDir())
		if later := firstFinding(t, rec, Source{}); !offersFix(later) {
			t.Errorf("%s: another gotoll, which may have an edit, says %q", put, later.Try)
		}
	}
}

func TestRecordedLinesStandAgainstTheFilesOfToday(t *testing.T) {
	t.Setenv("GOTOLL_CACHE", t.TempDir())
	rec := stored(t, "pool-boxing")
	at := firstFinding(t, rec, Source{}).At
	rec.Sources[at.Position()] = &model.Source{Text: "pool.Put(old)"}
	today := Source{Files: poolSource(t, at, "pool.Put(new)").Files}
	if got := firstFinding(t, rec, today).At.Source; got != "pool.Put(old)" {
		t.Errorf("the finding quotes %q", got)
	}
}
