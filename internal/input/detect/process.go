package detect

import (
	"path"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
)

// byProcess groups captures by process. Files that are named together are
// taken to be of one, unless what they say of it differs.
func byProcess(parts []*model.Capture) [][]*model.Capture {
	// A lone stack, as a logger prints with an error, adds nothing to other data.
	if rest := slices.DeleteFunc(slices.Clone(parts), isLoneStack); len(rest) > 0 {
		parts = rest
	}
	var logs, others [][]*model.Capture
	identities := map[*model.Capture]identity{}
	for _, c := range parts {
		if c.From(model.Log, model.BenchOutput) {
			logs = append(logs, []*model.Capture{c})
			continue
		}
		identities[c] = identify(c)
		differs := func(other *model.Capture) bool {
			return identities[c].differs(identities[other]) || c.From(model.Trace) && other.From(model.Trace)
		}
		if i := slices.IndexFunc(others, func(group []*model.Capture) bool { return !slices.ContainsFunc(group, differs) }); i >= 0 {
			others[i] = append(others[i], c)
		} else {
			others = append(others, []*model.Capture{c})
		}
	}
	// A log says nothing of its program, so it joins the rest only if there is no choice.
	if len(logs) == 1 && len(others) == 1 && logs[0][0].Kind == model.Process {
		return [][]*model.Capture{append(logs[0], others[0]...)}
	}
	return append(others, logs...)
}

func isLoneStack(c *model.Capture) bool {
	return c.From(model.Dump) && !c.Totals.Has(metric.GoroutineAlive)
}

// An identity is what a capture tells of its process: its name in a log, its
// executable, that one's build ID, and the file of main.main. Any may be empty.
type identity [4]string

func identify(c *model.Capture) identity {
	id := identity{c.Name, executableName(c), c.Inputs[0].BuildID}
	for _, stack := range c.Stacks() {
		if i := slices.IndexFunc(*stack, func(f model.Frame) bool { return f.Function == "main.main" }); i >= 0 {
			id[3] = (*stack)[i].File
			break
		}
	}
	return id
}

func (a identity) differs(b identity) bool {
	for i := range a {
		if a[i] != b[i] && a[i] != "" && b[i] != "" {
			return true
		}
	}
	return false
}

func executableName(c *model.Capture) string {
	file := strings.TrimSuffix(strings.ReplaceAll(c.Inputs[0].Executable, `\`, "/"), " (deleted)")
	if file == "" || strings.HasPrefix(file, "[") {
		return ""
	}
	return path.Base(file)
}
