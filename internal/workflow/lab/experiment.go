package lab

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// An Experiment is the program of that name in the folder programs, and what to make of it.
type Experiment struct {
	Name, Measures string
	plan           func(Settings, *target) plan
}

// Experiments returns them all, in the order of the manual.
func Experiments() []Experiment {
	return []Experiment{
		{goroutineCostName, "the memory, starting time and GC time of parked goroutines", goroutineCost},
		{"stack-growth", "a stack's life: its start, each move, shrinking, reuse and its limit", stackGrowth},
		{"stack-limits", "the largest variable and make that the compiler leaves on the stack", stackLimits},
		{"stack-vs-pool", "two buffers from the stack or from a sync.Pool, with and without I/O", stackVsPool},
		{"pool-vs-alloc", "a 1 KiB buffer made each time, pooled as a slice, or pooled as a pointer", poolVsAlloc},
		{"pool-reuse", "the objects that a sync.Pool makes for 1,024 uses", poolReuse},
		{"gc-phases", "the pauses, marking, assists and sweeping of a GC cycle", gcPhases},
		{"gc-pacing", "the GC's goal, trigger and cycles against GOGC and GOMEMLIMIT", gcPacing},
		{"gc-tight-loop", "the GC's pause while a goroutine loops without calls", gcTightLoop},
		{"gc-service", "a web service under load, before and after a fix, with the GC on and off", gcService},
		{"context-switch", "switches between goroutines, locked threads, channels and iterators", contextSwitch},
	}
}

// Find returns the experiment of a name.
func Find(name string) (Experiment, bool) {
	all := Experiments()
	i := slices.IndexFunc(all, func(e Experiment) bool { return e.Name == name })
	if i < 0 {
		return Experiment{}, false
	}
	return all[i], true
}

// Names returns every experiment's name.
func Names() (names []string) {
	for _, e := range Experiments() {
		names = append(names, e.Name)
	}
	return names
}

// Rows explains the metrics that the experiment gives with the default settings.
func (e Experiment) Rows() []report.LabRow { return e.plan(Defaults(), new(target)).rows() }

// A plan says what to run for an experiment, and how to read the outcome.
type plan struct {
	variants []variant
	derived  []derived
	// publishedFor is the Go version of the published figures and claims, where it is known.
	publishedFor string
	claims       []claim
	advice       []advice // the most important first
}

// An advice makes a sentence from an experiment's figures. It is left out if one that it asks for is absent.
type advice func(*figures) string

// say returns the advice that fills each %s of a format with a metric's figure.
func say(format string, names ...metric.Name) advice {
	return func(f *figures) string {
		var texts []any
		for _, name := range names {
			texts = append(texts, f.text(name))
		}
		return fmt.Sprintf(format, texts...)
	}
}

// A variant is one way to run an experiment's program.
type variant struct {
	name      string // for people
	args, env []string
	buildMode
	needs needs
	// once is for what is the same every time, and for what only explains.
	once bool
	// dies is what the runtime says in ending a program that is meant to die.
	dies string

	// cycles, if set, adds to the readings what the GC's log says of the cycles after the warm-up.
	cycles func(readings, []model.Cycle)
	// explain, for a probed buildMode, takes what the probes saw.
	explain func(readings, *report.Subject, *report.LabResult)
	yields  []yield
}

// needs are what a variant cannot run without.
type needs struct {
	release, feature string // a Go version, and what came with it
	cores            int
	memory           int64 // bytes
}

// readings are the values that one process gave, by its own names for them.
type readings map[string]float64

// A row describes a metric: a line of the experiment's table.
type row struct {
	name      metric.Name
	unit      metric.Unit
	meaning   string
	published string // the figure that was published, as text
	detail    bool   // an overview may leave it out
}

// A yield is a metric that a variant's readings give.
type yield struct {
	row
	from string // the name of the reading
	sum  bool   // of the processes' readings, in place of their median
}

// A derived metric is worked out from others.
type derived struct {
	row
	basis metric.Basis
	value func(*figures) float64
}

func seconds(name metric.Name, meaning string) row {
	return row{name: name, unit: metric.Seconds, meaning: meaning}
}
func size(name metric.Name, meaning string) row {
	return row{name: name, unit: metric.Bytes, meaning: meaning}
}
func count(name metric.Name, meaning string) row {
	return row{name: name, unit: metric.Count, meaning: meaning}
}
func share(name metric.Name, meaning string) row {
	return row{name: name, unit: metric.Ratio, meaning: meaning}
}

// was gives a row its published figure.
func (r row) was(published string) row {
	r.published = published
	return r
}

// detailIf marks a row as one that an overview may leave out.
func (r row) detailIf(detail bool) row {
	r.detail = detail
	return r
}

// from makes a row the metric of one of a program's readings.
func (r row) from(reading string) yield { return yield{row: r, from: reading} }

func (p plan) rows() []report.LabRow {
	var rows []report.LabRow
	add := func(r row) {
		rows = append(rows, report.LabRow{
			Metric: r.name, Unit: r.unit, Meaning: r.meaning, Published: r.published, Detail: r.detail,
		})
	}
	for _, v := range p.variants {
		for _, y := range v.yields {
			add(y.row)
		}
	}
	for _, d := range p.derived {
		add(d.row)
	}
	return rows
}

func words(w ...string) []string { return w }

const (
	kib = 1 << 10
	mib = 1 << 20
	gib = 1 << 30

	oneP  = "GOMAXPROCS=1"
	twoPs = "GOMAXPROCS=2"
	gcOff = "GOGC=off"
)
