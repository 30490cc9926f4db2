package load

import (
	"testing"
	"time"
)

func TestTallyIsBounded(t *testing.T) {
	const requests = 3 * spareAnswers
	tally, now := newTally(1), time.Now()
	for i := range requests {
		tally.add(answer{status: 400 + i%100, size: int64(i)}, nil, now, now)
	}
	r := tally.result(time.Second)
	if r.Errors != requests || len(r.Failures) != maxCauses+1 || r.Failures[0].Cause != "other" {
		t.Errorf("%d errors as %v", r.Errors, r.Failures)
	}
	if r.Digest != "" || tally.answers != nil {
		t.Errorf("kept %d answers, with digest %q", len(tally.answers), r.Digest)
	}
}
