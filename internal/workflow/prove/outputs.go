package prove

import (
	"fmt"
	"strings"

	"gotoll/internal/measure/repeat"
)

// The streams on which the sides are compared, as indexes.
const (
	stdout = iota
	stderr
	answers // of a server, to its load
)

var streamNames = [...]string{stdout: "standard output", stderr: "standard error", answers: "answers"}

// outputs follows what each side prints and answers.
type outputs struct {
	streams [len(streamNames)][2]versions // by stream, then by side
}

// versions are what one side gave on one stream.
type versions struct {
	digests []string // one for each run
	first   string   // the text of the first run
}

func (o *outputs) add(side int, outcome *repeat.Outcome) {
	o.streams[stdout][side].addText(outcome.Stdout)
	o.streams[stderr][side].addText(outcome.Stderr)
	served, digest := &o.streams[answers][side], outcome.Traffic.Digest
	if outcome.Traffic.Requests > 0 && digest == "" { // the answers varied too much to keep, so they match no others
		digest = fmt.Sprint(side, len(served.digests))
	}
	served.add(digest)
}

func (v *versions) addText(out *repeat.Output) {
	if len(v.digests) == 0 {
		v.first = out.Text()
	}
	v.add(out.Digest())
}

func (v *versions) add(digest string) { v.digests = append(v.digests, digest) }

// strays returns how many runs gave something other than a digest.
func (v *versions) strays(from string) (n int) {
	for _, digest := range v.digests {
		if digest != from {
			n++
		}
	}
	return n
}

// If a program strays by itself, the chance that so many strays all fall on the side after is under 1 in 32.
const manyStrays = 5

// compare reports whether the sides give the same, or nil if that cannot be told. A stream
// differs only if the side before is steady and the side after never matched it, or often did not.
func (o *outputs) compare() (same *bool, remark string) {
	runs := len(o.streams[stdout][before].digests)
	if runs == 0 {
		return nil, ""
	}
	served := o.streams[answers][before].digests[0] != ""
	same = new(true)
	var unsteady []string
	for stream, sides := range o.streams {
		old, now, name := sides[before], sides[after], streamNames[stream]
		steady := old.strays(old.digests[0]) == 0
		strays := now.strays(old.digests[0])
		switch {
		case steady && strays == 0:
		case runs == 1:
			return nil, fmt.Sprintf("The two runs differ in their %s. One pair cannot tell whether the change is the cause.", name)
		case steady && strays == runs:
			return new(false), fmt.Sprintf("The sides differ in their %s%s.", name, firstDifference(old.first, now.first))
		case steady && strays >= manyStrays:
			return new(false), fmt.Sprintf("The side before never varied in its %s, "+
				"and the side after gave something else in %d of %d runs.", name, strays, runs)
		default:
			unsteady = append(unsteady, name)
			// A log that varies does not hide a result that is steady: a program's output, or a server's answers.
			if stream == answers || stream == stdout && !served {
				same = nil
			}
		}
	}
	if len(unsteady) > 0 {
		remark = fmt.Sprintf("The program differs from itself in its %s, so the sides were not compared on that.",
			strings.Join(unsteady, " and "))
	}
	return same, remark
}

func firstDifference(old, now string) string {
	a, b := append(strings.Split(old, "\n"), ""), append(strings.Split(now, "\n"), "")
	for i := range min(len(a), len(b)) {
		if a[i] != b[i] {
			return fmt.Sprintf(": line %d was %.70q and is %.70q", i+1, a[i], b[i])
		}
	}
	return ""
}
