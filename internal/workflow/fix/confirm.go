package fix

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/workflow/prove"
)

const (
	// mostReplays is how often the edits after a culprit are written and counted again. Then they go with it.
	mostReplays = 3
	// bisectPairs are run at each step of the search for a culprit. A mistake there costs an
	// edit and no more, as what is left is proved afresh.
	bisectPairs = 8
)

// confirm drops edits until the chain passes the tests and its proof, or is empty.
func (f *fixer) confirm(ctx context.Context) error {
	for replays := 0; len(f.chain) > 0; replays++ {
		culprit, against, err := f.check(ctx)
		if against == nil || err != nil {
			return err
		}
		e, later := f.chain[culprit], slices.Clone(f.chain[culprit+1:])
		f.chain, e.objection = f.chain[:culprit], against
		fmt.Fprintf(f.Notes, "gotoll: dropped %s at %s again\n", e.Edit, e.At.Position())
		for _, e := range later {
			e.objection = &objection{kind: builtOnDropped}
		}
		if replays >= mostReplays && against.kind != fileChanged {
			continue
		}
		for _, e := range later {
			if _, err := f.visit(ctx, e.lead, true); err != nil {
				return err
			}
		}
	}
	return nil
}

// check tests and proves the chain. It returns the first edit that something stands against, or else records the proof.
func (f *fixer) check(ctx context.Context) (culprit int, against *objection, err error) {
	if stale := slices.IndexFunc(f.chain, f.isStale); stale >= 0 {
		return stale, &objection{kind: fileChanged}, nil
	}
	culprit, against, err = f.test(ctx)
	if against != nil || err != nil {
		return culprit, against, err
	}
	proof := f.chain[0].Proof
	if len(f.chain) > 1 || proof == nil {
		step := "proving " + unit.Counted(float64(len(f.chain)), "edit")
		proof, err = f.prove(ctx, step, f.base, f.head(), f.Options.Options)
		if err != nil {
			return 0, nil, err
		}
	}
	if stale := slices.IndexFunc(f.chain, f.isStale); stale >= 0 { // the tests and the proof may have taken minutes
		return stale, &objection{kind: fileChanged}, nil
	}
	if len(f.chain) == 1 {
		f.chain[0].Proof = proof
	}
	against = f.harm(proof)
	if against == nil {
		f.result.Together = proof
		return 0, nil, nil
	}
	short := f.Options.Options
	short.MaxTime = time.Duration(bisectPairs * proof.PairSeconds * float64(time.Second))
	short.MaxTime = max(short.MaxTime, time.Second)
	culprit, err = f.bisect(func(step string, v *version) (bool, error) {
		part, err := f.prove(ctx, step, f.base, v, short)
		return err == nil && f.showsHarm(part, proof), err
	})
	return culprit, against, err
}

// bisect returns the index of the edit with which the chain turns bad, given that all of it is.
func (f *fixer) bisect(isBad func(step string, v *version) (bool, error)) (int, error) {
	good, bad := 0, len(f.chain) // numbers of edits
	for bad-good > 1 {
		middle := (good + bad) / 2
		turned, err := isBad(fmt.Sprintf("looking for the culprit among %d edits", bad-good), f.withFirst(middle))
		switch {
		case err != nil:
			return 0, err
		case turned:
			bad = middle
		default:
			good = middle
		}
	}
	return bad - 1, nil
}

// harm returns what a proof holds against its change, or nil.
func (f *fixer) harm(p *report.Proof) *objection {
	switch {
	case p.Failure != "":
		return &objection{kind: workloadFails, detail: p.Failure}
	case p.Cause == report.NotBuiltIn:
		return &objection{kind: sameCode}
	case p.OutputDiffers():
		return &objection{kind: otherOutput, proof: p}
	case p.Verdict == report.Worse || p.Verdict == report.Mixed:
		return &objection{kind: harmsTheWhole, proof: p}
	case f.Memory == 0 && peakRises(p):
		return &objection{kind: raisesPeak}
	}
	return nil
}

// peakRises reports whether a proof is sure of more memory, even too little for its verdict.
// Two builds of one program can differ by some pages.
func peakRises(p *report.Proof) bool {
	peak := p.Changes[metric.ProcessPeakRSS]
	return peak.Low != nil && *peak.Low > 1 && peak.After-peak.Before > max(0.03*peak.Before, 1<<20)
}

// showsHarm reports whether a short proof of a part of the chain has half of the harm of the whole, or any that is sure.
func (f *fixer) showsHarm(part, whole *report.Proof) bool {
	for name, change := range whole.Changes {
		harmed := change.Verdict == report.Worse || name == metric.ProcessPeakRSS && peakRises(whole)
		allowed := name == metric.ProcessPeakRSS && f.Memory > 0
		if harmed && !allowed && part.Ratio(name) > math.Sqrt(whole.Ratio(name)) {
			return true
		}
	}
	return f.harm(part) != nil
}

// proveAlone times one edit on top of the head. It objects unless the edit is proved better.
func (f *fixer) proveAlone(ctx context.Context, step string, e *edit) (*objection, error) {
	o := f.Options.Options
	o.GainOnly = true
	began := time.Now()
	proof, err := f.prove(ctx, step, f.head(), e.after, o)
	f.deadline = f.deadline.Add(time.Since(began))
	if err != nil {
		return nil, err
	}
	e.Proof = proof
	if proof.Verdict == report.Better {
		return f.harm(proof), nil
	}
	return cmp.Or(f.harm(proof), &objection{kind: notBetter}), nil
}

func (f *fixer) prove(ctx context.Context, step string, old, now *version, o prove.Options) (*report.Proof, error) {
	o.Progress = func(status string) { f.Progress(step + ": " + status) }
	proof, err := f.judge(ctx, f.side(old), f.side(now), o)
	if err != nil && proof != nil && proof.Failure != "" {
		err = fmt.Errorf("%w. %s", err, proof.Failure)
	}
	return proof, err
}

// side returns the workload of a version.
func (f *fixer) side(v *version) prove.Side {
	if v == f.base {
		return prove.WorkTree(f.workload)
	}
	return prove.Candidate{Name: "with the edits", Overlay: v.overlay}.Apply(f.workload)
}
