package load

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"
)

func TestTallyIsBounded(t *testing.T) {
	const requests = 3 * spareAnswers
	tally, now := newTally(sameTargets(1)), time.Now()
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

func sameTargets(n int) []*http.Request {
	return slices.Repeat([]*http.Request{httptest.NewRequest("GET", "/", nil)}, n)
}

func TestEachTargetIsReportedByItself(t *testing.T) {
	var targets []*http.Request
	for _, url := range []string{"/fast", "/slow?token=secret", "/slow?token=other"} {
		targets = append(targets, httptest.NewRequest("GET", url, nil))
	}
	tally := newTally(targets)
	for target, took := range []time.Duration{time.Millisecond, time.Hour, time.Minute} {
		for range target + 1 {
			tally.add(answer{target: target, status: 200 + 150*target}, nil, time.Now().Add(-took), time.Now())
		}
	}
	var got []string
	for _, target := range tally.result(time.Second).Targets {
		got = append(got, fmt.Sprint(target.Name, " ", target.Requests, " ", target.Errors, " ", target.P50.Round(time.Minute)))
	}
	if want := []string{"GET /slow 2 0 1h0m0s", "GET /slow (target 3) 3 3 1m0s", "GET /fast 1 0 0s"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
