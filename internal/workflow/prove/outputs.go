package prove

import (
	"fmt"
	"strings"

	"gotoll/internal/measure/repeat"
)

// outputs follows what each side prints and answers.
type outputs struct {
	streams [3][2]versions // by stream, then by side
}

// versions are what one side gave on one stream.
type versions struct {
	digests []string // one for each run
	first   string   // the text of the first run
}

func (o *outputs) add(side int, outcome *repeat.Outcome) {
	for stream, out := range []*repeat.Output{outcome.Stdout, outcome.Stderr, nil} {
		v, digest := &o.streams[stream][side], outcome.Traffic.Digest
		if out != nil {
			if digest = out.Digest(); len(v.digests) == 0 {
				v.first = out.Text()
			}
		} else if outcome.Traffic.Requests > 0 && digest == "" {
			digest = fmt.Sprint(side, len(v.digests)) // the answers varied too much to keep
		}
		v.add(digest)
	}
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

// compare reports whether the sides give the same, or nil if that cannot be
// told. A stream differs only if the side before is steady and the side after never matched it, or often did not.
func (o *outputs) compare() (same *bool, remark string) {
	const stdout, stderr, answers = 0, 1, 2
	names := [...]string{"standard output", "standard error", "answers"}
	var unsteady []string
	told := true
	for stream, sides := range o.streams {
		old, now := sides[before], sides[after]
		oldRuns, runs := len(old.digests), len(now.digests)
		if oldRuns == 0 {
			return nil, ""
		}
		steady, strays := old.strays(old.digests[0]) == 0, now.strays(old.digests[0])
		switch {
		case steady && oldRuns > 1 && strays == runs:
			return new(false), fmt.Sprintf("The sides differ in their %s%s. If that is meant, add --any-output.", names[stream], firstDifference(old.first, now.first))
		case steady && oldRuns >= runs && strays >= manyStrays:
			return new(false), fmt.Sprintf("The side before never varied in its %s, and the side after gave something else in %d of %d runs. If that is meant, add --any-output.",
				names[stream], strays, runs)
		case oldRuns == 1 && (strays > 0 || runs == 0):
			return nil, fmt.Sprintf("The two runs differ in their %s. One pair cannot tell whether the change is the cause.", names[stream])
		case !steady || strays > 0:
			unsteady = append(unsteady, names[stream])
			// A log that varies does not hide a result that is steady: a program's output, or a server's answers.
			served := o.streams[answers][before].digests[0] != ""
			told = told && (stream == stderr || stream == stdout && served)
		}
	}
	if len(unsteady) > 0 {
		remark = fmt.Sprintf("The program differs from itself in its %s, so the sides were not compared on that.", strings.Join(unsteady, " and "))
	}
	if !told {
		return nil, remark
	}
	return new(true), remark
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
