package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// groupByProcess sorts captures into those of one process. Files that are named
// together are taken to be of one, unless what they say of it differs.
func groupByProcess(parts []*model.Capture) [][]*model.Capture {
	// A lone stack, as a logger prints with an error, adds nothing to other data.
	addsNothing := func(c *model.Capture) bool { return isLoneStack(c) && c.Crash == nil }
	if rest := slices.DeleteFunc(slices.Clone(parts), addsNothing); len(rest) > 0 {
		parts = rest
	}
	var logs, groups [][]*model.Capture
	var identities []identity // of groups
	for _, c := range parts {
		if c.From(model.Log, model.BenchOutput) {
			logs = append(logs, []*model.Capture{c})
			continue
		}
		id := identify(c)
		i := slices.IndexFunc(identities, id.agrees)
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
			identities = append(identities, identity{})
		}
		groups[i] = append(groups[i], c)
		identities[i].merge(id)
	}
	// A log says nothing of its program, so it joins the rest only if there is no choice.
	if len(logs) == 1 && len(groups) == 1 && logs[0][0].Kind == model.Process {
		return [][]*model.Capture{append(logs[0], groups[0]...)}
	}
	return append(groups, logs...)
}

func isLoneStack(c *model.Capture) bool {
	return c.From(model.Dump) && !c.Totals.Has(metric.GoroutineAlive)
}

// An identity is what some captures tell of their process. Any part of it may be empty.
type identity struct {
	nameInLog, executable, buildID string
	mainFile                       string // of main.main
	traced                         bool   // two traces are two subjects, as their figures do not add up
}

func identify(c *model.Capture) identity {
	id := identity{nameInLog: c.Name, executable: executableName(c), buildID: c.Inputs[0].BuildID, traced: c.From(model.Trace)}
	for _, stack := range c.Stacks() {
		if i := slices.IndexFunc(*stack, func(f model.Frame) bool { return f.Function == "main.main" }); i >= 0 {
			id.mainFile = (*stack)[i].File
			break
		}
	}
	return id
}

func (id *identity) agrees(other identity) bool {
	same := func(a, b string) bool { return a == b || a == "" || b == "" }
	return same(id.nameInLog, other.nameInLog) && same(id.executable, other.executable) &&
		same(id.buildID, other.buildID) && same(id.mainFile, other.mainFile) && !(id.traced && other.traced)
}

func (id *identity) merge(other identity) {
	id.nameInLog = cmp.Or(id.nameInLog, other.nameInLog)
	id.executable = cmp.Or(id.executable, other.executable)
	id.buildID = cmp.Or(id.buildID, other.buildID)
	id.mainFile = cmp.Or(id.mainFile, other.mainFile)
	id.traced = id.traced || other.traced
}

func executableName(c *model.Capture) string {
	file := strings.TrimSuffix(strings.ReplaceAll(c.Inputs[0].Executable, `\`, "/"), " (deleted)")
	if file == "" || strings.HasPrefix(file, "[") {
		return ""
	}
	return path.Base(file)
}
