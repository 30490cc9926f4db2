package prove

import (
	"strings"
	"testing"

	"gotoll/internal/measure/workload"
)

func TestGODEBUGAddsToTheUsers(t *testing.T) {
	for _, c := range [][3]string{
		{"", "GODEBUG=b=1", "GODEBUG=b=1"},
		{"a=1", "GOGC=50 GODEBUG=b=1", "GOGC=50 GODEBUG=a=1,b=1"},
		{"a=1", "GODEBUG=", "GODEBUG="},
	} {
		t.Setenv("GODEBUG", c[0])
		side := Env(strings.Fields(c[1])...).Apply(workload.Workload{})
		if got := strings.Join(side.Workload.Env, " "); got != c[2] || side.Name != c[1] {
			t.Errorf("%q: the side %q has %q", c, side.Name, got)
		}
	}
}
