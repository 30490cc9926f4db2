package probe

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"sync"

	"gotoll/internal/core/model"
)

// DigestsVar is the variable of a probed runtime in which the linker may put model.Revision's Digests, with commas between.
const DigestsVar = "runtime.tollDigests"

// marker returns the string that a probed executable holds: a sign, the
// version of the layout and the active probes, and then a line for each note.
func marker(active, notes []string) string {
	first := markerSign() + layoutVersion() + " " + strings.Join(active, " ")
	return strings.Join(append([]string{first}, notes...), "\n")
}

func markerNotes(marker string) []string { return strings.Split(marker, "\n")[1:] }

// markerSign is put together at run time, or gotoll itself would look probed.
func markerSign() string { return strings.ToUpper("\x00gotoll probes\x00") }

// layoutVersion changes whenever the meaning of a counter file may have.
var layoutVersion = sync.OnceValue(func() string { return fmt.Sprintf("%.6x", sha256.Sum256(runtimeLayout())) })

// runtimeLayout returns layout.go as the runtime compiles it, with a constant for
// each kind of event that has a hook. Its value is the kind's index in the table.
func runtimeLayout() []byte {
	text := bytes.Replace(mustRead("layout.go"), []byte("package probe"), []byte("package runtime"), 1)
	for i, kind := range model.EventKinds() {
		if kind.Hook != "" {
			text = fmt.Appendf(text, "\nconst tollEvent%s = %d\n", kind.Hook, i)
		}
	}
	return text
}

func activeProbes(marker string) []model.Probe {
	names, _, _ := strings.Cut(marker, "\n")
	var active []model.Probe
	for _, p := range model.Probes() {
		if slices.Contains(strings.Fields(names), string(p)) {
			active = append(active, p)
		}
	}
	return active
}
