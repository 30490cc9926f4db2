package fix

import (
	"context"
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"gotoll/internal/analyze/pacer"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/origin"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/pipeline"
)

// leastRoom is what heap-floor comes down to, in bytes, if the allowed memory needs that.
const leastRoom = pacer.LeastFloorRoom

// checkMemory gives up a limit that the workload is over already, as every proof would fail on it.
func (f *fixer) checkMemory() {
	lowest, _ := f.gauge.spread(func(c counts) float64 { return c.peak })
	if f.Memory > 0 && lowest > float64(f.Memory) {
		f.say("The workload already peaks at %s, over --memory, so no edit may spend memory.", unit.Bytes(lowest))
		f.Memory, f.overMemory = 0, true
	}
}

// addFloor tries heap-floor on top of the other edits. Without an allowance of memory, it only offers to.
func (f *fixer) addFloor(ctx context.Context) error {
	if f.overMemory {
		return nil
	}
	l, reason := f.floorLead(ctx)
	if reason == nil {
		_, reason = f.suggest(ctx, l)
	}
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case reason != nil:
		f.noFloor = "heap-floor does not fit: " + reason.Error()
		if f.Memory > 0 {
			f.say("%s.", f.noFloor)
		}
		return nil
	case f.Memory == 0:
		size := pacer.FloorBudget(f.head().counts.peak, l.Size)
		f.result.WithMemory = slices.Concat([]string{"gotoll", "fix", "--memory", size}, f.result.Command)
		f.noFloor = "heap-floor spends memory, so it needs --memory"
		return nil
	}
	spare := (f.Memory - int64(f.head().counts.peak)) * 3 / 4 // the heap overshoots its goal
	if spare < leastRoom {
		f.noFloor = fmt.Sprintf("heap-floor needs more memory: the peak is %s already", unit.Bytes(f.head().counts.peak))
		f.say("%s.", f.noFloor)
	}
	for l.Size = min(l.Size, spare); l.Size >= leastRoom; l.Size /= 2 {
		if _, err := f.visit(ctx, l, true); err != nil {
			return err
		}
		i := slices.IndexFunc(f.edits, func(e *edit) bool { return e.Edit == report.EditHeapFloor })
		if i < 0 || f.edits[i].Proof == nil || f.edits[i].Proof.Cause != report.OverMemory || l.Size < 2*leastRoom {
			break
		}
		f.edits = slices.Delete(f.edits, i, i+1) // to try it with less
	}
	return nil
}

// floorLead returns the lead for heap-floor, or the reason that it has nothing to offer.
func (f *fixer) floorLead(ctx context.Context) (lead, error) {
	const leastCycles, mostLive = 5, 4 * pacer.MostFloorRoom
	total := f.head().counts.total()
	live := total.Of(metric.GCLiveMax)
	l, err := f.findMain(ctx)
	switch {
	case err != nil:
		return l, err
	case os.Getenv("GOGC") != "" || os.Getenv("GOMEMLIMIT") != "":
		return l, errors.New("it gives way to GOGC and GOMEMLIMIT, and one of them is set")
	case total.Of(metric.GCCycles)-total.Of(metric.GCForced) < leastCycles:
		return l, errors.New("the GC hardly runs")
	case live > mostLive:
		return l, fmt.Errorf("the live heap reaches %s, which is not small; see `gotoll tune`", unit.Bytes(live))
	}
	l.Size = pacer.FloorRoom(live)
	return l, nil
}

// findMain returns a lead at the workload's func main.
func (f *fixer) findMain(ctx context.Context) (lead, error) {
	const files = `{{if and (eq .Name "main") (or (not .Module) .Module.Main)}}` +
		`{{range .GoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{range .CgoFiles}}{{$.Dir}}/{{.}}{{"\n"}}{{end}}{{end}}`
	out, err := f.suite.Go(ctx, "list", nil, nil, append([]string{"-e", "-f", files}, f.workload.Target...))
	if err != nil {
		return lead{}, err
	}
	var found []lead
	for line := range strings.Lines(string(out)) {
		path, fset := filepath.Clean(strings.TrimSuffix(line, "\n")), token.NewFileSet()
		text, _ := f.base.trial.ReadFile(path)
		file, err := parser.ParseFile(fset, path, text, parser.SkipObjectResolution)
		if err != nil {
			continue
		}
		name, _ := filepath.Rel(origin.FindWorkspace(f.workload.Dir).Dir, path)
		for _, decl := range file.Decls {
			if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "main" {
				at := report.Location{Function: "main.main", File: filepath.ToSlash(name), Yours: true}
				at.Line = fset.PositionFor(fn.Pos(), false).Line
				l := report.Lead{Rule: pipeline.SmallHeapRule, At: at, Edits: []report.Edit{report.EditHeapFloor}}
				found = append(found, lead{l, path, f.base})
			}
		}
	}
	switch len(found) {
	case 0:
		return lead{}, errors.New("the workload has no package main of yours, and a library must leave the GC to its program")
	case 1:
		return found[0], nil
	}
	return lead{}, errors.New("the workload has several programs; give one")
}
