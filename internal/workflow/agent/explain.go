package agent

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/pipeline"
)

// A Question names what to explain.
type Question struct {
	At        string `json:"at" jsonschema:"a line, as parser/lex.go:42, or a function, as parser.(*Lexer).next or just next"`
	Recording string `json:"recording,omitempty" jsonschema:"the id from an earlier result; by default the latest"`
}

// An Explanation is all that a recording says of one line, or of the expensive lines of one function.
type Explanation struct {
	Subject  string    `json:"subject"` // the one that it costs most, whose figures these are
	Function string    `json:"function"`
	Lines    []Detail  `json:"lines"`
	Callers  []string  `json:"callers,omitempty"` // the user's lines from which its CPU time comes
	Findings []Finding `json:"findings,omitempty"`
}

// A Detail is one line.
type Detail struct {
	Line
	Around    []string `json:"around,omitempty"`    // the source, with its numbers
	Allocates []string `json:"allocates,omitempty"` // types, or else the libraries' lines that do
	Escapes   []string `json:"escapes,omitempty"`   // why the compiler puts values on the heap
	Calls     []string `json:"calls,omitempty"`     // where its CPU time goes
	Waits     string   `json:"waits,omitempty"`
}

// Explain gives the detail of a line or a function.
func (s *Session) Explain(ctx context.Context, in Question, progress Progress) (*Explanation, error) {
	k, err := s.find(in.Recording)
	if err != nil {
		return nil, err
	}
	index, lines := findLines(k.report, in.At)
	if len(lines) == 0 {
		return nil, fmt.Errorf("nothing in %s is charged to %s. A cost goes to the nearest line of the user's own module; "+
			"give one of the lines in a result, or its function", k.id, in.At)
	}
	progress("asking the compiler")
	source := k.source
	for _, line := range lines {
		source.Asked = append(source.Asked, line.At)
	}
	pipeline.Report(ctx, k.rec, source) // which adds to the recording what is known of those lines

	subject, c := k.report.Subjects[index], k.rec.Captures[index]
	e := &Explanation{Subject: subject.Name, Function: lines[0].At.Function, Callers: callersOf(c, lines[0].At.Function)}
	for _, line := range lines {
		e.Lines = append(e.Lines, detailOf(line, subject, c, k.rec.Sources, len(lines) == 1))
		for _, f := range subject.Findings {
			if f.At != nil && f.At.Position() == line.At.Position() {
				e.Findings = append(e.Findings, findingOf(f))
			}
		}
	}
	for !fits(e) && len(e.Lines) > 1 {
		if len(e.Findings) > 0 {
			e.Findings = e.Findings[:len(e.Findings)-1]
		} else {
			e.Lines = e.Lines[:len(e.Lines)-1]
		}
	}
	return e, nil
}

// findLines returns the subject that a line or function costs most, by its index, and its most expensive lines there.
func findLines(r *report.Report, at string) (index int, best []*report.Site) {
	at = strings.TrimPrefix(strings.TrimSpace(at), "./")
	matches := func(l report.Location) bool {
		plain := strings.NewReplacer("(", "", ")", "", "*", "").Replace
		return strings.HasSuffix("/"+l.Position(), "/"+at) || strings.HasSuffix(at, "/"+l.Position()) ||
			strings.HasSuffix("."+plain(model.ShortName(l.Function)), "."+plain(at)) || l.Function == at
	}
	weight := func(s *report.Site) float64 {
		return s.Values[metric.OwnShare] + s.Values[metric.TollShare] + s.Values[metric.WaitShare] + s.Values[metric.AllocBytes]*1e-15
	}
	most := -1.0
	for i, s := range r.Subjects {
		if !slices.Contains(r.Judged(), s) {
			continue
		}
		lines := slices.DeleteFunc(slices.Concat(s.SitesOf(report.LineSite), s.SitesOf(report.WaitSite)), func(site *report.Site) bool { return !matches(site.At) })
		slices.SortStableFunc(lines, func(a, b *report.Site) int { return cmp.Compare(weight(b), weight(a)) })
		if len(lines) == 0 || weight(lines[0]) <= most {
			continue
		}
		index, most, best = i, weight(lines[0]), nil
		for _, line := range lines {
			isKnown := slices.ContainsFunc(best, func(other *report.Site) bool { return other.At.Position() == line.At.Position() })
			if line.At.Function == lines[0].At.Function && !isKnown && len(best) < 8 {
				best = append(best, line)
			}
		}
	}
	return index, best
}

// largest words the heaviest few of some things, by a function of each one's name and weight.
func largest(weights map[string]float64, word func(name string, weight float64) string) (words []string) {
	names := slices.SortedFunc(maps.Keys(weights), func(a, b string) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(a, b)) })
	for _, name := range names[:min(len(names), 4)] {
		if weights[name] >= weights[names[0]]/20 {
			words = append(words, word(cut(name, 160), weights[name]))
		}
	}
	return words
}

// ofCPU words a name with its share of a capture's sampled time.
func ofCPU(c *model.Capture) func(string, float64) string {
	var all float64
	for _, t := range c.CPU {
		all += float64(t.Nanos)
	}
	return func(name string, nanos float64) string { return name + ": ≈" + unit.Percent(nanos/all) + " of CPU" }
}

func callersOf(c *model.Capture, function string) []string {
	callers := map[string]float64{}
	for _, t := range c.CPU {
		if i := slices.IndexFunc(t.Stack, func(f model.Frame) bool { return f.Function == function }); i >= 0 {
			if caller, ok := t.Stack[i+1:].Yours(); ok {
				callers[caller.Position()+" in "+model.ShortName(caller.Function)] += float64(t.Nanos)
			}
		}
	}
	return largest(callers, ofCPU(c))
}

func detailOf(line *report.Site, s *report.Subject, c *model.Capture, sources map[string]*model.Source, isAlone bool) Detail {
	at := line.At
	at.Quote(sources)
	d := Detail{Line: lineAt(&at, costOf(line, s))}
	isHere := func(f model.Frame) bool { return f.Yours && f.Line == at.Line && f.File == at.File }
	allocated, called := map[string]float64{}, map[string]float64{}
	for _, a := range c.Allocs {
		if isHere(a.Stack.Nearest()) && a.Bytes > 0 {
			what := cmp.Or(a.TypeName(), "objects")
			if caller, _ := a.Stack.Caller(); !caller.Yours {
				what += " in " + model.ShortName(caller.Function)
			}
			allocated[what] += float64(a.Bytes)
		}
	}
	for _, t := range c.CPU {
		if i := slices.IndexFunc(t.Stack, isHere); i > 0 {
			called[model.ShortName(t.Stack[i-1].Function)] += float64(t.Nanos)
		}
	}
	work, _ := s.Metrics.Work()
	d.Allocates = largest(allocated, func(what string, bytes float64) string { return what + ": ≈" + unit.Bytes(bytes/max(work, 1)) })
	d.Calls = largest(called, ofCPU(c))
	for _, w := range s.SitesOf(report.WaitSite) {
		if w.At.Position() == at.Position() && w.Values[metric.WaitDelay] > 0 {
			d.Waits = w.Name + " " + unit.Seconds(w.Values[metric.Name(w.Name)])
			if w.Behind != nil {
				d.Waits += ", behind " + w.Behind.Position()
			}
		}
	}
	source := sources[at.Position()]
	if source == nil {
		return d
	}
	if source.Facts != nil {
		for _, e := range source.Facts.Escapes[:min(len(source.Facts.Escapes), 3)] {
			d.Escapes = append(d.Escapes, cut(e.Reason, 250))
		}
	}
	for i, text := range slices.Concat(source.Before, []string{source.Text}, source.After) {
		if isAlone {
			d.Around = append(d.Around, fmt.Sprint(at.Line-len(source.Before)+i, " ", cut(text, 120)))
		}
	}
	return d
}
