package gclog

import (
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/input/logtext"
)

var seeds = flag.Uint64("seeds", 40, "how many seeds each property is tried with")

func forSeeds(t *testing.T, property func(r *rand.Rand) error) {
	failures := 0
	for seed := range *seeds {
		if err := property(rand.New(rand.NewPCG(seed, 0))); err != nil {
			t.Errorf("seed %d: %v", seed, err)
			if failures++; failures == 3 {
				return
			}
		}
	}
}

// A file is a name and its text.
type file [2]string

// readFiles reads logs as package detect does. A log that gives nothing is an error.
func readFiles(o Options, files ...file) ([]*model.Capture, error) {
	l := New(o)
	for _, named := range files {
		s := logtext.NewScanner(strings.NewReader(named[1]), Keywords()...)
		f := l.Open(named[0], s)
		for s.Skip(); s.Scan(); {
			f.Line(s.Line())
			if !f.WantsNext() {
				s.Skip()
			}
		}
		f.Close()
		if err := errors.Join(s.Err(), f.Err()); err != nil {
			return nil, err
		}
	}
	captures, err := l.Captures()
	if err == nil && len(captures) == 0 {
		err = errors.New("no process")
	}
	return captures, err
}

func joined(lines []string) file { return file{"gc.log", strings.Join(lines, "\n") + "\n"} }

// sameAsClean checks that files give one process with some cycles, and the figures and caveats of its clean log.
func sameAsClean(lines []writes, cycles []model.Cycle, files ...file) error {
	clean, err := readFiles(Options{}, joined(bare(lines)))
	if err != nil {
		return err
	}
	got, err := readFiles(Options{}, files...)
	if err == nil && len(got) != 1 {
		err = fmt.Errorf("%d processes", len(got))
	}
	if err == nil {
		figures := func(c *model.Capture, cycles []model.Cycle) []any { return []any{cycles, c.Totals, c.Log, c.Limits} }
		if diff := cmp.Diff(figures(clean[0], cycles), figures(got[0], got[0].Cycles), cmpopts.EquateApprox(1e-9, 1e-9), cmpopts.IgnoreTypes(model.Outline{})); diff != "" {
			err = fmt.Errorf("-want +got:\n%s", diff)
		}
	}
	if err != nil {
		return fmt.Errorf("%w\nfrom %s", err, files)
	}
	return nil
}

func TestTotalsAreThoseOfTheCyclesPrinted(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		lines, cycles := generate(r, 2+r.IntN(60))
		got, err := readFiles(Options{}, joined(bare(lines)))
		if err != nil {
			return err
		}
		var pauses []int64
		var paused, allocated int64
		for i, c := range cycles {
			pauses, paused = append(pauses, c.Pause1, c.Pause2), paused+c.Pause1+c.Pause2
			if i > 0 {
				allocated += c.End>>20<<20 - cycles[i-1].Live
			} else if c.Number == 1 {
				allocated += c.End >> 20 << 20
			}
		}
		slices.Sort(pauses)
		for name, want := range map[metric.Name]float64{
			metric.GCCycles: float64(len(cycles)), metric.GCPauseTotal: float64(paused) / 1e9, metric.AllocBytes: float64(allocated),
			metric.GCPauseP50: float64(pauses[len(cycles)-1]) / 1e9, metric.GCPauseP90: float64(pauses[(len(pauses)*9+9)/10-1]) / 1e9,
		} {
			if v := got[0].Totals.Of(name); v != want {
				return fmt.Errorf("%s is %v, want %v", name, v, want)
			}
		}
		return nil
	})
}

func TestShippedTornAndReversedLogsReadAsClean(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		lines, cycles := generate(r, 3+r.IntN(12))
		text := bare(lines)
		if r.IntN(3) > 0 {
			text = tear(r, lines, chatter[r.IntN(len(chatter))])
		}
		if r.IntN(3) == 0 {
			slices.Reverse(text)
		}
		return sameAsClean(lines, cycles, file{"gc.log", string(encode(r, shippers[r.IntN(len(shippers))].ship(text)))})
	})
}

func TestFoldedLogsReadAsClean(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		lines, cycles := generate(r, 3+r.IntN(12))
		text := bare(lines)
		if r.IntN(4) == 0 {
			slices.Reverse(text)
		}
		switch width, atSpaces := 60+r.IntN(80), r.IntN(2) == 0; r.IntN(4) {
		case 0: // the margin is on the first part only
			text = fold(shippers[r.IntN(4)].ship(text), width+10, atSpaces)
		case 1:
			text = inPieces(r, text)
		default:
			text = shippers[r.IntN(len(shippers)-1)].ship(fold(text, width, atSpaces))
		}
		return sameAsClean(lines, cycles, file{"gc.log", string(encode(r, text))})
	})
}

func TestRotatedFilesInAnyOrderReadAsOne(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		lines, cycles := generate(r, 3+r.IntN(40))
		var files []file
		s := shippers[r.IntN(len(shippers))]
		for rest := bare(lines); len(rest) > 0; {
			n := 1 + r.IntN(len(rest))
			if !strings.HasPrefix(rest[n-1], "gc ") {
				n++ // a pacer's line stays with its cycle's
			}
			files, rest = append(files, file{fmt.Sprint("part-", len(files)), joined(s.ship(rest[:n]))[1]}), rest[n:]
		}
		r.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
		return sameAsClean(lines, cycles, files...)
	})
}

func TestInterleavedProcessesAreParted(t *testing.T) {
	forSeeds(t, func(r *rand.Rand) error {
		var waiting [][]string
		want := map[string][]model.Cycle{}
		for i := range 2 + r.IntN(4) {
			lines, cycles := generate(r, 3+r.IntN(20))
			text := tear(r, lines, chatter[r.IntN(len(chatter))])
			for j := range text {
				text[j] = fmt.Sprintf("api-%d  | %s", i, text[j])
			}
			waiting, want[fmt.Sprint("gc.log: api-", i)] = append(waiting, text), cycles
		}
		var text []string
		for len(waiting) > 0 {
			i := r.IntN(len(waiting))
			if text, waiting[i] = append(text, waiting[i][0]), waiting[i][1:]; len(waiting[i]) == 0 {
				waiting = slices.Delete(waiting, i, i+1)
			}
		}
		captures, err := readFiles(Options{}, joined(text))
		got := map[string][]model.Cycle{}
		for _, c := range captures {
			got[c.Name] = c.Cycles
		}
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			return fmt.Errorf("%v -want +got:\n%s\nfrom %s", err, diff, joined(text))
		}
		return nil
	})
}

// Digits of the program's that fuse with the runtime's may cost a cycle, but must never change one.
func TestWhatCannotBeMendedIsCountedNotGuessed(t *testing.T) {
	fusing := []string{`200 GET /search`, `10.0.0.7 - - "GET /"`, `1773100799.028 done`, `3fa9c2d1 trace`, `1/2 shards`}
	forSeeds(t, func(r *rand.Rand) error {
		lines, cycles := generate(r, 20)
		lines = slices.DeleteFunc(lines, func(w writes) bool { return w[0] != "gc " })
		clean, err := readFiles(Options{}, joined(bare(lines)))
		if err != nil {
			return err
		}
		text := joined(tear(r, lines, fusing[r.IntN(len(fusing))]))
		captures, err := readFiles(Options{}, text)
		if err != nil || len(captures) != 1 {
			return fmt.Errorf("%d processes, %v, from %s", len(captures), err, text)
		}
		for _, c := range captures[0].Cycles {
			if !slices.ContainsFunc(clean[0].Cycles, func(o model.Cycle) bool { return cmp.Equal(o, c) }) {
				return fmt.Errorf("%+v was never printed, from %s", c, text)
			}
		}
		if said := strings.Join(captures[0].Limits, " "); len(captures[0].Cycles) < len(cycles) && !strings.Contains(said, "beyond repair") {
			return fmt.Errorf("%d cycles read, and the caveats are %q, from %s", len(captures[0].Cycles), said, text)
		}
		return nil
	})
}
