package fix

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/report"
	"gotoll/internal/host/toolchain"
	"gotoll/internal/measure/repeat"
)

// mostRounds bounds the passes over the leads. An edit can open the way for one at a line that was refused before it.
const mostRounds = 3

// searchTime returns how long to go on trying edits, given the time of one run.
func searchTime(run time.Duration) time.Duration {
	return min(max(100*time.Second, 25*run), 10*time.Minute)
}

// A lead is a line of one version at which to try some edits.
type lead struct {
	report.Lead
	path string
	in   *version
}

func (l lead) weight() float64 { return weight(l.Objects, l.Bytes) }

// leadsOf returns a lead for each of a version's findings that has edits. files are as in a repeat.Outcome.
func leadsOf(findings []report.Finding, v *version, files map[string]string) (leads []lead) {
	for _, f := range findings {
		if f.At != nil && len(f.Edits) > 0 {
			l := report.Lead{Rule: f.Rule, At: *f.At, Edits: f.Edits, Size: f.EditBytes}
			leads = append(leads, lead{l, files[f.At.File], v})
		}
	}
	return leads
}

// search grows the chain. It takes its next lead from the latest run, so it follows the cost as edits move it.
func (f *fixer) search(ctx context.Context) error {
	for range mostRounds {
		start, spent := len(f.chain), map[string]bool{}
		for {
			l, ok := f.nextLead(spent)
			if !ok {
				break
			}
			accepted, err := f.visit(ctx, l, false)
			if err != nil {
				return err
			}
			spent[f.leadKey(l)] = !accepted
		}
		if len(f.chain) == start || !f.mayTry() {
			break
		}
	}
	return nil
}

// nextLead returns the most expensive lead that is not spent. Those of stacks, pools and holders,
// which have no weight of allocation to go by, come first.
func (f *fixer) nextLead(spent map[string]bool) (next lead, found bool) {
	for _, l := range slices.Concat(f.head().leads, f.findingLeads) {
		if l.path == "" || spent[f.leadKey(l)] {
			continue
		}
		if slices.ContainsFunc(l.Edits, isForRuntime) {
			return l, true
		}
		if !found {
			next, found = l, true
		}
	}
	return next, found
}

func isForRuntime(kind report.Edit) bool {
	return kind == report.EditGrowStack || kind == report.EditPoolPointer || kind == report.EditPoolCap || frees(kind)
}

// frees reports whether a kind of edit lets go of memory, and saves no allocation.
func frees(kind report.Edit) bool {
	return kind == report.EditClonePiece || kind == report.EditClearTail
}

// leadKey is the same for a lead in every version.
func (f *fixer) leadKey(l lead) string {
	return fmt.Sprint(l.path, l.in.lineIn(f.base, l.path, l.At.Line), l.At.Function, l.Edits)
}

// mayTry reports whether the search has the time, or the allowance, for another build.
func (f *fixer) mayTry() bool {
	if f.MaxEdits >= 0 {
		return f.tries < f.MaxEdits
	}
	return time.Now().Before(f.deadline)
}

// visit tries the edits that fit a lead, as alternatives, and accepts the best. One that
// is needed is tried even when the search is over.
func (f *fixer) visit(ctx context.Context, l lead, needed bool) (accepted bool, err error) {
	edits, err := f.write(ctx, l)
	if err != nil {
		return false, err
	}
	var best *edit
	for _, e := range edits {
		if best != nil && best.saving >= 0.8*l.weight() && l.weight() > 0 {
			break // little is left for another to save
		}
		f.remember(e)
		if e.objection == nil && !needed && !f.mayTry() {
			e.objection = &objection{kind: notTried}
		}
		if e.objection != nil {
			continue
		}
		if err := f.try(ctx, e); err != nil {
			return false, err
		}
		if e.objection == nil && (best == nil || e.saving > best.saving) {
			best, e = e, best
		}
		if e != nil {
			e.objection = cmp.Or(e.objection, &objection{kind: outdone})
			os.RemoveAll(e.after.dir)
		}
	}
	if best != nil {
		f.head().packages = nil // they take much memory
		f.chain = append(f.chain, best)
		fmt.Fprintf(f.Notes, "gotoll: accepted %s at %s: %s\n", best.Edit, best.At.Position(), best.reason())
	}
	return best != nil, nil
}

// write returns the edits that fit a lead in the head and have not been judged yet.
func (f *fixer) write(ctx context.Context, l lead) (edits []*edit, err error) {
	head, at := f.head(), f.original(l)
	f.Progress("looking for edits at " + at.Position())
	candidates, refusal := f.suggest(ctx, l)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	f.noteRefusal(at, refusal)
	for _, c := range candidates {
		e := &edit{lead: l, identity: f.identify(c), Fix: &report.Fix{
			Rule: f.ruleAt(at, l.Rule), Edit: c.Kind, At: at, Description: c.Description, Verdict: report.Unproved,
		}}
		isJudged := func(other *edit) bool { return other.identity == e.identity && !other.objection.isOpen() }
		if slices.ContainsFunc(f.edits, isJudged) {
			continue
		}
		e.changes, err = rewrite.Apply(head.trial.ReadFile, c)
		if err != nil {
			e.objection = cannotApply(err)
		}
		edits = append(edits, e)
	}
	return edits, nil
}

// suggest returns the candidates for a lead in the head, or why there are none.
func (f *fixer) suggest(ctx context.Context, l lead) ([]rewrite.Candidate, error) {
	head := f.head()
	pkg, err := head.load(ctx, l.path)
	if err != nil {
		return nil, err
	}
	line := l.in.lineIn(head, l.path, l.At.Line)
	return rewrite.Suggest(pkg, rewrite.Request{
		Edits: l.Edits, File: l.path, Line: line, Bytes: l.Size, Lifetimes: head.lifetimes,
	})
}

// original returns a lead's line in the code as it was.
func (f *fixer) original(l lead) report.Location {
	at := l.At
	at.Line = l.in.lineIn(f.base, l.path, at.Line)
	text, _ := f.base.trial.ReadFile(l.path)
	if lines := bytes.Split(text, []byte("\n")); at.Line <= len(lines) {
		at.Source = string(bytes.TrimSpace(lines[at.Line-1]))
	}
	return at
}

// ruleAt returns the rule of the finding at a line, if it has one, and otherwise that of its lead.
func (f *fixer) ruleAt(at report.Location, ofLead report.RuleID) report.RuleID {
	for _, l := range f.findingLeads {
		if l.At.Position() == at.Position() && !slices.ContainsFunc(l.Edits, isForRuntime) {
			return l.Rule
		}
	}
	return ofLead
}

// A refused is a line of the code as it was, with the reasons against its edits in one version.
type refused struct {
	at      report.Location
	in      *version
	reasons rewrite.Refusal
}

// noteRefusal keeps the reasons for which a line got no edit, unless that is only that none fits.
func (f *fixer) noteRefusal(at report.Location, refusal error) {
	reasons, isRefusal := errors.AsType[rewrite.Refusal](refusal)
	isFinding := slices.ContainsFunc(f.findingLeads, func(l lead) bool { return l.At.Position() == at.Position() })
	if refusal == nil || isRefusal && len(reasons) == 0 || strings.HasSuffix(at.File, "_test.go") && !isFinding {
		return
	}
	i := slices.IndexFunc(f.refusals, func(r refused) bool { return r.at.Position() == at.Position() })
	if i < 0 {
		i, f.refusals = len(f.refusals), append(f.refusals, refused{at: at})
	}
	if !isRefusal {
		reasons = rewrite.Refusal{refusal}
	}
	// The reasons of one version name its lines, so those of later ones would only repeat them with other numbers.
	if r := &f.refusals[i]; r.in == nil || r.in == f.head() {
		r.in, r.reasons = f.head(), append(r.reasons, reasons...)
	}
}

// identify returns a candidate's kind and the places that it changes, which stay the same while
// other edits move its lines, and whatever size was measured for it.
func (f *fixer) identify(c rewrite.Candidate) string {
	head, identity := f.head(), string(c.Kind)
	for _, file := range c.Files {
		text, _ := head.trial.ReadFile(file.Path)
		for _, e := range file.Edits {
			if e.End <= len(text) { // or else the file has changed, as applying the edit will show
				line := head.lineIn(f.base, file.Path, 1+bytes.Count(text[:e.Start], []byte("\n")))
				identity += fmt.Sprintf("\n%s:%d:%s", file.Path, line, text[e.Start:e.End])
			}
		}
	}
	return identity
}

// remember lists an edit, in place of an earlier attempt at the same one.
func (f *fixer) remember(e *edit) {
	f.edits = append(slices.DeleteFunc(f.edits, func(other *edit) bool { return other.identity == e.identity }), e)
}

// try builds and runs the head with one more edit, and gives that its saving or an objection.
func (f *fixer) try(ctx context.Context, e *edit) (err error) {
	f.tries++
	step := fmt.Sprintf("edit %d, %s at %s", f.tries, e.Edit, e.At.Position())
	f.Progress(step + ": building")
	e.objection, err = f.build(ctx, e)
	if e.objection != nil || err != nil {
		return err
	}
	f.Progress(step + ": counting")
	e.objection, err = f.countEdit(ctx, e)
	if e.objection != nil || err != nil {
		return err
	}
	before := f.head().counts
	e.Counts = f.gauge.changes(before, e.after.counts)
	if e.Edit == report.EditPoolCap || e.Edit == report.EditHeapFloor || frees(e.Edit) { // counts cannot judge these
		e.objection, err = f.proveAlone(ctx, step, e)
		return err
	}
	e.saving, e.objection = f.gauge.judge(e.Edit, before, e.after.counts)
	overLimit := func() bool { return e.after.counts.peak > max(f.gauge.peakLimit(), float64(f.Memory)) }
	if e.objection != nil || !overLimit() {
		return nil
	}
	e.objection, err = f.countEdit(ctx, e) // one late GC cycle is enough to raise a peak
	if e.objection == nil && overLimit() {
		e.objection = &objection{kind: raisesPeak}
	}
	return err
}

// build gives an edit the probed build of its version, or returns an objection.
func (f *fixer) build(ctx context.Context, e *edit) (*objection, error) {
	dir, err := os.MkdirTemp(f.Dir, "edit")
	if err != nil {
		return nil, err
	}
	e.after, err = f.head().with(e.changes, dir)
	if err != nil {
		return nil, err
	}
	e.after.dir = dir
	if f.isStale(e) {
		return &objection{kind: fileChanged}, nil
	}
	e.after.trial, err = repeat.Build(ctx, f.side(e.after).Workload, true, dir, io.Discard)
	failure, failed := errors.AsType[*toolchain.Failure](err)
	switch {
	case failed:
		return &objection{kind: doesNotBuild, detail: firstLines(failure.Output)}, nil
	case err != nil:
		return nil, err
	case e.after.trial.Unprobed != "":
		return &objection{kind: doesNotBuild, detail: e.after.trial.Unprobed}, nil
	case e.after.trial.SameCode(f.head().trial):
		return &objection{kind: sameCode}, nil
	}
	return nil, nil
}

// countEdit runs an edit's version. A failure is the edit's only if the code as it was still runs.
func (f *fixer) countEdit(ctx context.Context, e *edit) (*objection, error) {
	failure, err := f.count(ctx, e.after)
	if failure == nil {
		return nil, err
	}
	if err := f.recountBase(ctx); err != nil {
		return nil, err
	}
	return &objection{kind: workloadFails, detail: failure.Error()}, nil
}
