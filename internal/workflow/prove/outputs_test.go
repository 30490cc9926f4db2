package prove

import (
	"strings"
	"testing"
)

func TestOnePairThatDiffersTellsNothing(t *testing.T) {
	for stream := range len(outputs{}.streams) {
		var o outputs
		for i := range o.streams {
			o.streams[i] = [2]versions{{digests: []string{""}}, {digests: []string{""}}}
		}
		o.streams[stream][after].digests[0] = "other"
		if same, remark := o.compare(); same != nil || !strings.Contains(remark, "One pair") {
			t.Errorf("stream %d: same is %v; %s", stream, same, remark)
		}
	}
}

func TestOutputThatTheChangeMadeUnsteady(t *testing.T) {
	for strays, differs := range map[int]bool{1: false, manyStrays - 1: false, manyStrays: true} {
		var o outputs
		for run := range 12 {
			for i := range o.streams {
				o.streams[i][before].add("")
				digest := ""
				if i == stdout && run < strays {
					digest = "other"
				}
				o.streams[i][after].add(digest)
			}
		}
		if same, remark := o.compare(); (same != nil) != differs || differs && (*same || !strings.Contains(remark, "5 of 12")) {
			t.Errorf("%d strays: same is %v; %s", strays, same, remark)
		}
	}
}
