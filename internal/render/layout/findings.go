package layout

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// isJudged reports whether to speak of findings. That there are none means nothing after a crash, or
// from a log without cycles to judge.
func (s subject) isJudged() bool {
	return len(s.Findings) > 0 || !s.hasCrashed() && (!s.isLog() || s.Metrics.Of(metric.GCCycles) > 1)
}

// silence says what it means that some subjects have no finding. It gives a clean bill only as far as
// the rules had the data to look.
func silence(subjects []subject) Prose {
	var unread int64
	skipped := 0
	for _, s := range subjects {
		unread += s.Unread.Missing + s.Unread.Cut
		skipped = max(skipped, len(s.Skipped))
	}
	some := func(test func(subject) bool) bool { return slices.ContainsFunc(subjects, test) }
	isCostly := func(s subject) bool { return s.Metrics.Of(metric.TollShare) >= 0.2 }
	switch {
	case some(subject.hasFailed):
		who := "it"
		if len(subjects) > 1 {
			who = "a process"
		}
		return Prose("No finding, but " + who + " failed, so what it did not get to could not be judged.")
	case unread > 0:
		goroutines := unit.Counted(float64(unread), "goroutine")
		return Prose("No finding, but " + goroutines + " could not be judged, as stacks are cut or could not be read.")
	case skipped > 0 && !some(subject.showsCosts):
		return Prose("No finding, but " + unit.Counted(float64(skipped), "rule") + " lacked the data to look.")
	case skipped > 0:
		return "The rules that could run found nothing worth changing."
	case some(func(s subject) bool { return isCostly(s) && s.Metrics.Of(metric.CPUSamples) < 100 }):
		return "No line stands out in so short a run."
	case some(isCostly):
		return "No one change is worth making: the toll is spread thinly."
	}
	return "Nothing is worth changing."
}

// showsCosts reports whether the subject has enough of CPU samples, GC cycles or allocation sites to judge by.
func (s subject) showsCosts() bool {
	return s.Metrics.Of(metric.CPUSamples) >= firmSamples || s.Metrics.Of(metric.GCCycles) > 1 ||
		len(s.SitesOf(report.AllocSite)) > 0
}

// reported returns the subjects as the report has them.
func reported(subjects []subject) []*report.Subject {
	all := make([]*report.Subject, len(subjects))
	for i, s := range subjects {
		all[i] = s.Subject
	}
	return all
}

// findings gives a card to each of the first limit findings of some subjects, and names the rest.
// If there are none, it says what that means.
func findings(subjects []subject, limit int) (blocks []Block) {
	all := report.CommonFindings(reported(subjects))
	if len(all) == 0 {
		return []Block{silence(subjects)}
	}
	var rest []report.Finding
	for i, f := range all {
		if i >= limit {
			rest = append(rest, f.Finding)
			continue
		}
		s := subjects[0]
		s.Subject = f.Subjects[0]
		card := s.card(fmt.Sprint(i+1), f.Finding)
		if len(subjects) > 1 {
			card.Cost += " in " + s.Name + when(f.Seconds() > 0, " (~"+unit.Seconds(f.Seconds())+")")
		}
		if others := len(f.Subjects) - 1; others > 0 {
			card.Cost += fmt.Sprintf(", and less in %d more", others)
		}
		blocks = append(blocks, card)
	}
	return append(blocks, also(rest)...)
}

// also names findings that there is no room for.
func also(rest []report.Finding) []Block {
	name := func(f report.Finding) string {
		if f.At == nil {
			return string(f.Rule)
		}
		return string(f.Rule) + " at " + f.At.Position()
	}
	switch {
	case len(rest) == 0:
		return nil
	case len(rest) > 4:
		return remarks("Also", fmt.Sprintf("%s, and %d more", list(rest[:3], name), len(rest)-3))
	}
	return remarks("Also", list(rest, name))
}

// toChange is the headline of some subjects' findings.
func toChange(subjects []subject) string {
	n := len(report.CommonFindings(reported(subjects)))
	if n == 0 {
		return "No finding"
	}
	return unit.Counted(float64(n), "thing") + " to change"
}

// firstStep gives the place and the action of the most important finding, or says that there is none.
func firstStep(subjects []subject) Prose {
	all := report.CommonFindings(reported(subjects))
	switch {
	case len(all) == 0:
		return silence(subjects)
	case all[0].At == nil:
		return Prose(all[0].Action)
	}
	at := cmp.Or(all[0].ChangeAt, all[0].At)
	return Prose("Start at `"+at.Position()+"`. ") + quoting(at.Source, all[0].Action)
}

func (s subject) card(badge string, f report.Finding) Card {
	c := Card{Badge: badge, Title: string(f.Rule), Cost: f.Cost, TryLead: f.TryLead, Try: f.TryLine}
	var line string
	if f.At != nil {
		line = f.At.Source
		c.Excerpts = []Excerpt{s.excerpt(*f.At)}
	}
	if b := f.Behind; b != nil && b.Yours && f.ChangeAt == nil && f.At != nil && b.Position() != f.At.Position() {
		behind := s.excerpt(*b)
		behind.Label = "Behind:"
		c.Excerpts = append(c.Excerpts, behind)
	}
	if f.ChangeAt != nil && f.ChangeAt.Yours {
		change := s.excerpt(*f.ChangeAt)
		change.Label = "Change:"
		c.Excerpts = append(c.Excerpts, change)
	}
	c.Text, c.Action = quoting(line, Join(" ", f.Summary, f.Why)), quoting(line, f.Action)
	return c
}

// excerpt quotes a line with those around it, less the indent that they share.
func (s subject) excerpt(at report.Location) Excerpt {
	e := Excerpt{Place: at.Position(), Function: at.Function}
	source := cmp.Or(s.sources[at.Position()], &model.Source{Text: at.Source})
	if source.Text == "" {
		return e
	}
	texts := slices.Concat(source.Before, []string{source.Text}, source.After)
	indent := len(source.Text)
	for _, text := range texts {
		if code := strings.TrimLeft(text, "\t"); code != "" {
			indent = min(indent, len(text)-len(code))
		}
	}
	for i, text := range texts {
		l := Line{
			Number: at.Line - len(source.Before) + i, Text: text[min(indent, len(text)):], Hot: i == len(source.Before),
		}
		for _, site := range s.Sites {
			if site.Kind == report.LineSite && site.At.Line == l.Number && site.At.File == at.File {
				l.Toll = s.siteFigure(site, metric.TollShare)
				l.Own = s.siteFigure(site, metric.OwnShare)
				l.Bytes = s.siteFigure(site, metric.AllocBytes)
			}
		}
		e.Lines = append(e.Lines, l)
	}
	return e
}

// notChecked lists the rules that could not run, by what they lack.
func notChecked(skipped []report.Skipped) []Block {
	var sentences []string
	for _, group := range groupBy(skipped, func(s report.Skipped) string { return s.Reason }) {
		rules := list(group, func(s report.Skipped) string { return string(s.Rule) })
		sentences = append(sentences, rules+"; "+group[0].Reason+".")
	}
	return remarks("Not checked", sentences...)
}

// number matches a figure in a sentence, with the word after it, which is its unit or noun.
var number = regexp.MustCompile(`\d[\d.,]* ?\pL*`)

// commonRemarks gives the skipped rules of the subject that lacks least, and the caveats of all.
// Of caveats that differ only in their figures, it gives the first.
func commonRemarks(subjects []subject) []Block {
	type caveat struct{ subject, text string }
	var caveats []caveat
	for _, s := range subjects {
		for _, text := range s.Caveats {
			caveats = append(caveats, caveat{s.Name, text})
		}
	}
	var notes []string
	for _, alike := range groupBy(caveats, func(c caveat) string { return number.ReplaceAllString(c.text, "") }) {
		more := when(len(alike) > 1, fmt.Sprintf(" The like holds for %d more.", len(alike)-1))
		notes = append(notes, alike[0].subject+": "+alike[0].text+more)
	}
	fullest := slices.MinFunc(subjects, func(a, b subject) int { return len(a.Skipped) - len(b.Skipped) })
	return append(notChecked(fullest.Skipped), remarks("Note", notes...)...)
}
