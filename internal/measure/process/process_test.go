package process

import (
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/model"
	"gotoll/internal/measure/probe"
)

func TestSievePartsInterleavedPieces(t *testing.T) {
	var program strings.Builder
	var log []string
	s := &sieve{program: &program, runtime: func(line string) { log = append(log, line) }, packets: true}
	for piece := range strings.SplitSeq("gc |1| @|0.1|s |hello\n|0|%: |42\n|2| P|\n|gc is my topic\n|pacer: sweep done at heap size |0|MB; allocated |0| pages/byte\n", "|") {
		s.piece([]byte(piece))
	}
	if got := program.String(); got != "hello\n42\ngc is my topic\n" {
		t.Errorf("the program's output is %q", got)
	}
	if len(log) != 2 || log[0] != "gc 1 @0.1s 0%: 2 P\n" {
		t.Errorf("the log is %q", log)
	}
}

func TestHistoryIsBounded(t *testing.T) {
	const offered = 1_000_001
	var s series
	var cycles []int
	for i := range offered {
		s.add(model.Point{At: int64(i)})
		cycles = keepRecent(cycles, i)
	}
	points := s.all()
	if n := len(points); n > maxPoints+1 || n < maxPoints/2 || points[0].At != 0 || points[n-1].At != offered-1 || points[n-2].At-points[n-3].At != points[1].At {
		t.Errorf("%d points, which do not span the run evenly", n)
	}
	if len(cycles) > maxCycles || cycles[len(cycles)-1] != offered-1 {
		t.Errorf("%d cycles, the last %d", len(cycles), cycles[len(cycles)-1])
	}
}

func TestGOGCIsReadAsTheRuntimeReadsIt(t *testing.T) {
	for text, inForce := range map[string]string{"": "100", "off": "off", "-1": "off", "0200": "200", "200%": "100"} {
		for gogc, want := range map[string]bool{inForce: false, "50": true} {
			c := &model.Capture{Info: model.Info{GOGC: gogc, GOMEMLIMIT: "off"}}
			noteSettingsInCode(c, []string{"GOGC=" + text})
			if c.GCInCode != want {
				t.Errorf("GOGC=%s and %s in force: in code is %v", text, gogc, c.GCInCode)
			}
		}
	}
}

func TestATrailKeepsOnlyTheGCSettings(t *testing.T) {
	env := []string{"GOGC=200", "GOMEMLIMIT=1GiB", "TOKEN=hush"}
	w := &probeWatcher{run: &Run{program: Program{TrailDir: t.TempDir(), Env: env}, cmd: &exec.Cmd{Env: env}}}
	data, _ := os.ReadFile(w.leaveTrail())
	var left trail
	if err := json.Unmarshal(data, &left); err != nil || !slices.Equal(left.env(), env[:2]) || strings.Contains(string(data), "hush") {
		t.Errorf("the trail is %s: %v", data, err)
	}
}

func TestAWrappedProgramHasOneMeter(t *testing.T) {
	run := &Run{meter: newMeter()}
	run.meter.pid = os.Getppid()
	w := &probeWatcher{run: run, root: &process{status: probe.Status{PID: os.Getpid()}}}
	w.chooseMeter(w.root)
	if run.wrapped == nil || w.root.meter != run.wrapped || w.root.ownsMeter || run.PID() != os.Getpid() {
		t.Errorf("the run reads %+v, and the watcher %+v", run.wrapped, w.root.meter)
	}
}

func TestTheUsersOwnTraceIsKnownAtAnyLevel(t *testing.T) {
	for debug, want := range map[string]bool{"": false, "gctrace=1": true, "scavtrace=1,gctrace=2": true, "gctrace=1,gctrace=0": false, "gcpacertrace=1": false} {
		if got := turnsOn(debug, "gctrace"); got != want {
			t.Errorf("GODEBUG=%s: gctrace is on is %v", debug, got)
		}
	}
}
