package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// briefBytes bounds a result's JSON. The protocol carries it twice, once as escaped text, and that must stay under 8 KB.
const briefBytes = 3700

// A Brief is the gist of a report. Its figures are words, in which ≈ marks a sampled one and ~ a modelled one.
type Brief struct {
	Recording string    `json:"recording"`
	Subjects  []Subject `json:"subjects"`
	Findings  []Finding `json:"findings"`
	// HotLines are the user's most expensive lines that have no finding above.
	HotLines []Line   `json:"hot_lines"`
	Notes    []string `json:"notes,omitempty"`
	LeftOut  string   `json:"left_out,omitempty"`
}

// A Subject is a benchmark or a process.
type Subject struct {
	Name   string `json:"name"`
	Totals string `json:"totals"`
}

// A Line is one of the user's, named from the root of their module.
type Line struct {
	At     string `json:"at,omitempty"`
	Source string `json:"source,omitempty"`
	Cost   string `json:"cost,omitempty"`
	Was    string `json:"was,omitempty"` // its source before a patch
}

// A Finding is one thing to change.
type Finding struct {
	Rule report.RuleID `json:"rule"`
	Line
	Summary  string          `json:"summary"`
	Why      string          `json:"why,omitempty"` // the compiler's reason for allocating
	Remedy   report.RemedyID `json:"remedy,omitempty"`
	Action   string          `json:"action"`
	ChangeAt *Line           `json:"change_at,omitempty"`
}

func cut(text string, characters int) string {
	if runes := []rune(text); len(runes) > characters {
		return string(runes[:characters-1]) + "…"
	}
	return text
}

func lineAt(at *report.Location, cost string) Line {
	if at == nil {
		return Line{Cost: cost}
	}
	return Line{At: cut(at.Position(), 200), Source: cut(at.Source, 120), Cost: cost}
}

func findingOf(f report.Finding) Finding {
	brief := Finding{Rule: f.Rule, Line: lineAt(f.At, f.Cost), Summary: cut(f.Summary, 400), Why: cut(f.Why, 300), Remedy: f.Remedy, Action: cut(f.Action, 400)}
	if f.ChangeAt != nil {
		brief.ChangeAt = new(lineAt(f.ChangeAt, ""))
	}
	return brief
}

// figures words some metrics, each with its noun. Totals are divided by some work.
func figures(value func(metric.Name) (metric.Value, bool), work float64, nouns ...noun) string {
	var words []string
	for _, n := range nouns {
		if v, known := value(n.name); known && v.Value > 0 {
			if n.name.Adds() {
				v.Value /= work
			}
			words = append(words, unit.Figure(v.Value, v.Unit, v.Basis)+" "+n.words)
		}
	}
	return strings.Join(words, ", ")
}

type noun struct {
	name  metric.Name
	words string
}

func totalsOf(s *report.Subject) string {
	work, each := s.Metrics.Work()
	value := func(name metric.Name) (metric.Value, bool) { return s.Metrics[name], s.Metrics.Has(name) }
	text := figures(value, max(work, 1), noun{metric.ProcessWall, "time"}, noun{metric.ProcessCPU, "CPU"},
		noun{metric.AllocBytes, "allocated"}, noun{metric.AllocObjects, "objects"})
	if each != "" {
		text += " per " + each
	}
	rest := figures(value, 1, noun{metric.TollShare, "of CPU in the runtime"}, noun{metric.ProcessPeakRSS, "peak"},
		noun{metric.RequestP99, "p99"}, noun{metric.GoroutineLeaked, "leaked goroutines"})
	return strings.Trim(text+"; "+rest, "; ")
}

// costOf words what a site costs a subject.
func costOf(site *report.Site, s *report.Subject) string {
	work, each := s.Metrics.Work()
	value := func(name metric.Name) (metric.Value, bool) {
		v, known := site.Values[name]
		return metric.Value{Value: v, Unit: name.Unit(), Basis: site.Basis[name]}, known && (name.Unit() != metric.Ratio || v >= 0.005)
	}
	per := ""
	if each != "" {
		per = " per " + each
	}
	return figures(value, max(work, 1), noun{metric.OwnShare, "own CPU"}, noun{metric.TollShare, "runtime CPU"},
		noun{metric.AllocBytes, "allocated" + per}, noun{metric.WaitShare, "of the time waiting"})
}

// hotLines returns the lines of some subjects by their mean share of the CPU, or else by their bytes.
func hotLines(subjects []*report.Subject) (lines []Line) {
	type hot struct {
		site    *report.Site
		subject *report.Subject // that it costs most
		most    float64
	}
	var all []*hot
	byPosition := map[string]*hot{}
	for _, s := range subjects {
		for _, site := range s.SitesOf(report.LineSite) {
			weight := site.Values[metric.OwnShare] + site.Values[metric.TollShare]
			if !s.Metrics.Has(metric.TollShare) {
				weight = site.Values[metric.AllocBytes] / max(s.Metrics.Of(metric.AllocBytes), 1)
			}
			h := byPosition[site.At.Position()]
			if h == nil && weight >= 0.01 {
				h = new(hot)
				byPosition[site.At.Position()], all = h, append(all, h)
			}
			if h != nil && weight > h.most {
				*h = hot{site, s, weight}
			}
		}
	}
	slices.SortStableFunc(all, func(a, b *hot) int { return cmp.Compare(b.most, a.most) })
	for _, h := range all {
		cost := costOf(h.site, h.subject)
		if len(subjects) > 1 {
			cost += " in " + cut(h.subject.Name, 60)
		}
		lines = append(lines, lineAt(&h.site.At, cost))
	}
	return lines
}

func briefOf(k *kept) *Brief {
	b := &Brief{Recording: k.id, Subjects: []Subject{}, Findings: []Finding{}, HotLines: []Line{}}
	judged := k.report.Judged()
	for _, s := range judged {
		b.Subjects = append(b.Subjects, Subject{cut(s.Name, 100), totalsOf(s)})
		if s.Crash != nil {
			b.Notes = append(b.Notes, cut(s.Name+" crashed: "+s.Crash.Message, 300))
		}
		if len(b.Notes) == 0 { // the subjects of one run have much the same notes
			for _, caveat := range s.Caveats[:min(len(s.Caveats), 2)] {
				b.Notes = append(b.Notes, cut(caveat, 240))
			}
		}
	}
	for _, f := range report.CommonFindings(judged) {
		if len(judged) > 1 {
			f.Cost += " in " + cut(f.Subjects[0].Name, 60)
		}
		b.Findings = append(b.Findings, findingOf(f.Finding))
	}
	allLines := hotLines(judged)
	subjects, findings := len(b.Subjects), len(b.Findings)
	b.Subjects, b.Findings = b.Subjects[:min(subjects, 8)], b.Findings[:min(findings, 5)]
	for room := 10; ; {
		b.HotLines = slices.DeleteFunc(append([]Line{}, allLines...), func(l Line) bool {
			return slices.ContainsFunc(b.Findings, func(f Finding) bool { return f.At == l.At })
		})
		b.HotLines = b.HotLines[:min(len(b.HotLines), room)]
		if len(b.Subjects) < subjects || len(b.Findings) < findings {
			b.LeftOut = fmt.Sprintf("%d subjects and %d findings; report takes a subject, and explain a line", subjects-len(b.Subjects), findings-len(b.Findings))
		}
		switch {
		case fits(b):
			return b
		case room > 6:
			room--
		case len(b.Subjects) > 3:
			b.Subjects = b.Subjects[:len(b.Subjects)-1]
		case len(b.Findings) > 3 || len(b.Findings) > 1 && room <= 3:
			b.Findings = b.Findings[:len(b.Findings)-1]
		case room > 0:
			room--
		default:
			return b
		}
	}
}

func fits(result any) bool {
	text, _ := json.Marshal(result)
	return len(text) <= briefBytes
}

// changeOf words a change in a metric.
func changeOf(c report.Change) string {
	before, after := unit.Pair(c.Before, c.After, c.Unit, c.Basis)
	text := before + " → " + after
	if c.Ratio != nil {
		text += ", " + unit.Change(*c.Ratio)
	}
	if c.Low != nil && c.High != nil && !c.Probed {
		text += fmt.Sprintf(" (%s to %s)", unit.Change(*c.Low), unit.Change(*c.High))
	}
	return text
}
