package bill

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

const (
	// mostFunctions bounds a subject's function sites: it has those that are among so many by any of their values.
	mostFunctions = 100
	// mostCalls bounds the calls of libraries that one site lists.
	mostCalls = 3
)

// A work is a CPU sample of the program's own work.
type work struct {
	stack   model.Stack
	seconds float64
}

// newWork drops the runtime's frames from a sample, but for the one that the program called. That stands for
// all of a map lookup or a copy, whose inner functions mean little to the programmer.
func newWork(stack model.Stack, seconds float64) work {
	for len(stack) > 1 && stack[0].InRuntime() && stack[1].InRuntime() {
		stack = stack[1:]
	}
	for len(stack) > 1 && stack[len(stack)-1].InRuntime() {
		stack = stack[:len(stack)-1]
	}
	return work{stack, seconds}
}

// nearestYours returns the index of a stack's nearest frame in the user's code, or -1.
func nearestYours(stack model.Stack) int {
	return slices.IndexFunc(stack, func(f model.Frame) bool { return f.Yours })
}

// A function sums the own work of one function, in seconds.
type function struct {
	own, below float64
	libraries  float64 // in code that is not the user's, with this as the user's nearest function
	counted    int     // one more than the index of the last sample in below, as a function may recur

	// These are only for the functions that get a site.
	near, far map[model.Frame]float64 // by its line: own and libraries; the rest of below
	callers   map[model.Frame]float64 // by the user's nearest line, if it is a library's
	calls     map[call]float64
}

// A call is a line of the user's with a library's function that it calls.
type call struct {
	at     model.Frame
	callee string
}

// addFunctions gives a site to each function that did some of the program's own work, or called one that did.
func (b *biller) addFunctions(samples []work) {
	functions := dearest(sumFunctions(samples))
	for _, s := range samples {
		yours := nearestYours(s.stack)
		var caller model.Frame // the user's nearest, outside the current frame
		for i, frame := range slices.Backward(s.stack) {
			if frame.Yours {
				caller = frame
			}
			f := functions[frame.Function]
			if f == nil {
				continue
			}
			if i == 0 || i == yours {
				f.near[frame] += s.seconds
			} else {
				f.far[frame] += s.seconds
			}
			if caller.Yours && !frame.Yours {
				f.callers[caller] += s.seconds
			}
			if i == yours && i > 0 {
				f.calls[call{frame, s.stack[i-1].Function}] += s.seconds
			}
		}
	}
	for name, f := range functions {
		b.subject.Sites = append(b.subject.Sites, f.site(name))
	}
}

func sumFunctions(samples []work) map[string]*function {
	functions := map[string]*function{}
	for n, s := range samples {
		yours := nearestYours(s.stack)
		for i, frame := range s.stack {
			f := functions[frame.Function]
			if f == nil {
				f = &function{}
				functions[frame.Function] = f
			}
			if i == 0 {
				f.own += s.seconds
			} else if i == yours {
				f.libraries += s.seconds
			}
			if f.counted <= n {
				f.below, f.counted = f.below+s.seconds, n+1
			}
		}
	}
	delete(functions, "") // frames without symbols
	return functions
}

// dearest returns the functions that get a site, ready for their details.
func dearest(all map[string]*function) map[string]*function {
	kept, names := map[string]*function{}, slices.Collect(maps.Keys(all))
	for _, value := range []func(*function) float64{
		func(f *function) float64 { return f.own },
		func(f *function) float64 { return f.libraries },
		func(f *function) float64 { return f.below },
	} {
		slices.SortFunc(names, func(a, b string) int {
			return cmp.Or(cmp.Compare(value(all[b]), value(all[a])), cmp.Compare(a, b))
		})
		for _, name := range names[:min(len(names), mostFunctions)] {
			if value(all[name]) > 0 {
				kept[name] = all[name]
			}
		}
	}
	for _, f := range kept {
		f.near, f.far, f.callers = map[model.Frame]float64{}, map[model.Frame]float64{}, map[model.Frame]float64{}
		f.calls = map[call]float64{}
	}
	return kept
}

func (f *function) site(name string) *report.Site {
	at := cmp.Or(heaviest(f.near), heaviest(f.far))
	s := &report.Site{
		Kind: report.FunctionSite, Name: name, At: report.LocationOf(at),
		Yours:  yoursIn(model.Stack{at, heaviest(f.callers)}),
		Values: report.Values{}, Basis: map[metric.Name]metric.Basis{},
	}
	s.Add(metric.OwnCPU, f.own, metric.Sampled)
	s.Add(metric.OwnCPUBelow, f.below, metric.Sampled)
	if at.Yours {
		s.Add(metric.OwnCPULibraries, f.libraries, metric.Sampled)
	}
	for c, seconds := range f.calls {
		s.Calls = append(s.Calls, report.LibraryCall{At: report.LocationOf(c.at), Callee: c.callee, CPU: seconds})
	}
	slices.SortFunc(s.Calls, func(a, b report.LibraryCall) int {
		return cmp.Or(cmp.Compare(b.CPU, a.CPU), compareLocations(&a.At, &b.At), cmp.Compare(a.Callee, b.Callee))
	})
	s.Calls = s.Calls[:min(len(s.Calls), mostCalls)]
	return s
}

// heaviest returns the line with the most seconds, the first of equals, or the zero frame if there is none.
func heaviest(lines map[model.Frame]float64) (best model.Frame) {
	for f, seconds := range lines {
		if cmp.Or(cmp.Compare(lines[best], seconds), cmp.Compare(f.File, best.File), cmp.Compare(f.Line, best.Line)) < 0 {
			best = f
		}
	}
	return best
}
