package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/model"
	"gotoll/internal/input/detect"
)

const mib = 1 << 20

var byDefault = pacer.Setting{Percent: 100}

// budgetFactors times a program's usual peak RSS are its budgets. Each has a recording and a log of its own.
var budgetFactors = []float64{1.25, 2, 4}

// A sweep is all the runs of one program.
type sweep struct {
	Name   string
	Grid   []*series // chosen without the model
	Advice []advice
	Again  *series // the default setting once more, to show the noise
	dir    string
}

// A series is the runs of a plain build under one setting.
type series struct {
	pacer.Setting
	Runs []run
}

// A run's sizes are bytes and its times are seconds.
type run struct{ Cycles, RSS, GCCPU, CPU float64 }

type advice struct {
	Budget int64
	Series *series // nil if the program was said not to fit
}

func (s *sweep) input(i int, ending string) string {
	return filepath.Join(s.dir, fmt.Sprint(s.Name, "-", i, ending))
}

// capture loads an input as gotoll tune does.
func (s *sweep) capture(i int, ending string) *model.Capture {
	rec, _, err := detect.Load([]string{s.input(i, ending)}, detect.Options{})
	harness.Check(err)
	return rec.Captures[0]
}

func modelOf(c *model.Capture) *pacer.Model {
	ranWith, _ := pacer.SettingOf(c)
	m, err := pacer.New(c, ranWith)
	harness.Check(err)
	return m
}

// sweepOf records a program, takes the model's advice, and then runs that and a grid of settings in shuffled rounds.
func sweepOf(name, dir, gotoll string, rounds int) *sweep {
	s := &sweep{Name: name, Again: &series{Setting: byDefault}, dir: dir}
	file := filepath.Join(dir, name+".json")
	if kept, err := os.ReadFile(file); err == nil {
		harness.Check(json.Unmarshal(kept, s))
		return s
	}
	out, _ := harness.Run(".", "go", "env", "GOROOT")
	goroot, pkg, plain := strings.TrimSpace(string(out)), "./benchmarks/tune/programs/"+name, filepath.Join(dir, name)
	harness.Run(".", "go", "build", "-o", plain, pkg)
	harness.Run(".", gotoll, "build", "-o", plain+"-probed", pkg)

	for _, percent := range []int{25, 50, 100, 200, 400, 800, 1600} {
		s.Grid = append(s.Grid, &series{Setting: pacer.Setting{Percent: percent}})
	}
	all := []*series{s.Again}
	for i, factor := range budgetFactors {
		harness.Run(".", gotoll, "run", "--record", s.input(i, ".toll"), plain+"-probed", goroot)
		usual, log := runOnce(plain, goroot, byDefault)
		harness.Check(os.WriteFile(s.input(i, ".log"), log, 0o666))

		a := advice{Budget: int64(factor * usual.RSS)}
		s.Grid = append(s.Grid, &series{Setting: pacer.Setting{Percent: pacer.Off, Limit: a.Budget * 9 / 10 / mib * mib}})
		if given := modelOf(s.capture(i, ".toll")).Recommend(a.Budget); given.Verdict != pacer.CannotFit {
			a.Series = &series{Setting: given.Setting}
			all = append(all, a.Series)
		}
		s.Advice = append(s.Advice, a)
	}
	all = append(all, s.Grid...)
	for range rounds {
		for _, i := range rand.Perm(len(all)) {
			r, _ := runOnce(plain, goroot, all[i].Setting)
			all[i].Runs = append(all[i].Runs, r)
		}
	}
	data, err := json.Marshal(s)
	harness.Check(err)
	harness.Check(os.WriteFile(file, data, 0o666))
	return s
}

// gcTimes finds the parts of gc.cpu in a gctrace line: both pauses, then assists, background and idle marking.
var gcTimes = regexp.MustCompile(`([\d.]+)\+[\d.]+\+([\d.]+) ms clock, [\d.]+\+([\d.]+)/([\d.]+)/([\d.]+)\+`)

func runOnce(program, goroot string, s pacer.Setting) (r run, log []byte) {
	var stderr bytes.Buffer
	cmd := exec.Command(program, goroot)
	cmd.Env, cmd.Stderr = append(os.Environ(), "GODEBUG=gctrace=1", "GOGC="+s.GOGC(), "GOMEMLIMIT="+s.GOMEMLIMIT()), &stderr
	out, err := cmd.Output()
	harness.Check(err)
	_, err = fmt.Sscan(string(out), &r.Cycles, &r.RSS)
	harness.Check(err)
	r.RSS, r.CPU = r.RSS*1024, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds()
	for _, match := range gcTimes.FindAllStringSubmatch(stderr.String(), -1) {
		for _, text := range match[1:] {
			ms, _ := strconv.ParseFloat(text, 64)
			r.GCCPU += ms / 1000
		}
	}
	return r, stderr.Bytes()
}
