package prove

import (
	"strings"
	"testing"
)

func TestOnePairThatDiffersTellsNothing(t *testing.T) {
	for stream := range len(outputs{}.streams) {
		var o outputs
		for i := range o.streams {
			o.streams[i] = [2]versions{{digests: []string{""}, runs: 1}, {digests: []string{""}, runs: 1}}
		}
		o.streams[stream][after].digests[0] = "other"
		if same, remark := o.compare(); same != nil || !strings.Contains(remark, "One pair") {
			t.Errorf("stream %d: same is %v; %s", stream, same, remark)
		}
	}
}
