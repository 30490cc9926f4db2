package rule

import (
	"fmt"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func growingContainer() Rule {
	return Rule{
		ID: "growing-container", Fires: "a slice, map, buffer or string is grown again and again",
		Help: Help{
			Mechanism: "When a slice is full, append allocates a larger array and copies everything over: twice the size up to 256 elements, " +
				"then nearer a quarter more. A large slice built from nothing thus allocates about five times its final size. A map rehashes its " +
				"entries into a larger table, and buffers grow as slices do. A string cannot grow at all, so s += x copies the whole of it each time.",
			Threshold: "Regrowing takes 3% of the CPU, and makes half of the line's bytes. In a library a fifth will do, of a call whose allocation takes 5%.",
			Before:    "var names []string\nfor _, u := range users {\n\tnames = append(names, u.Name)\n}",
			After:     "names := make([]string, 0, len(users))\nfor _, u := range users {\n\tnames = append(names, u.Name)\n}",
			Leave:     "When the final size is usually far below the only bound that you know: the spare room then costs more than the copies.",
		},
		lacks: needsSites, find: findGrowth,
		edits: []report.Edit{report.EditPresizeSlice, report.EditPresizeMap, report.EditPresizeBuffer, report.EditStringBuilder, report.EditReserve, report.EditRegrow},
	}
}

// regrows reports whether a stack is in making a container larger.
func regrows(s model.Stack) bool {
	return under("runtime.growslice", "bytes.growSlice", "bytes.(*Buffer).grow", "internal/runtime/maps.(*table).rehash",
		"internal/runtime/maps.(*Map).growToTable", "runtime.hashGrow", "runtime.growWork")(s) && !under("slices.Clone", "slices.Grow", "bytes.Clone", "bytes.(*Buffer).Grow")(s)
}

// growth returns a test for the stacks on which a line regrows something, and what it grows if that is known.
func (e *evidence) growth(line *report.Site) (func(model.Stack) bool, model.Growth) {
	grows := e.facts(line.At).Grows
	if i := slices.IndexFunc(grows, func(g model.Growth) bool { return g.Kind == model.ContainerString }); i >= 0 {
		return under("runtime.concatstring"), grows[i]
	}
	if len(grows) == 0 {
		return regrows, model.Growth{}
	}
	return regrows, grows[len(grows)-1]
}

func findGrowth(e *evidence) (found []finding) {
	for _, line := range e.open() {
		test, grown := e.growth(line)
		stack, _ := e.heaviest(line, test, site)
		if stack == nil {
			continue
		}
		c, whole := e.costAt(line, func(s model.Stack) bool { return test(s) && site(s) == site(stack) }), e.costAt(line, always)
		part := c.toll / max(whole.toll, 1e-9)
		if whole.bytes > 0 {
			part = c.bytes / whole.bytes
		}
		// A buffer that the user passed in is theirs to size, whichever library writes to it.
		inBuffer := under("bytes.(*Buffer).", "strings.(*Builder).")(stack)
		own := callee(stack) == "" || grown.Name != "" && inBuffer
		l, known := pull(allocationLevers(), stack)
		// A slice or buffer that has only ever one size is made once, and not regrown. A large map's tables are all alike.
		madeOnce := own && e.onlyCopies(line) || kindOf(stack) != "map" && e.oneSize(line, test, 0.95)
		// A library's dear call is better told by what it regrows, even if that part alone is small.
		stake := e.stake(c, worthwhile)
		if stake == 0 && !own && e.stake(whole, hotShare) > 0 {
			stake = worthwhile
		}
		if stake == 0 || part < 0.2 || part < 0.5 && (own || known && !inBuffer) || madeOnce {
			continue
		}
		f := e.explain(line.At, stake)
		if e.costs(&f, c); own {
			e.adviseSize(&f, c, grown, stack)
		} else {
			f.Summary = fmt.Sprintf("%s regrows a %s at %s, which allocates %s", spelt(callee(stack)), kindOf(stack), e.blame(&f, stack), e.amount(c))
			if f.Summary += "."; part < 0.9 && e.hasCPU() {
				f.Summary += fmt.Sprintf(" All of the call's allocation takes ~%s of the CPU.", unit.Percent(whole.toll))
			}
			if f.Action = l.action; !known {
				f.Action = "The edit is in that dependency: a capacity for the " + kindOf(stack) + ". On your side, make fewer calls, or reuse the value that holds it."
			}
		}
		found = append(found, f)
	}
	return found
}

// onlyCopies reports whether a line's append makes a new slice and grows none, as append([]T(nil), s...) does.
func (e *evidence) onlyCopies(line *report.Site) bool {
	facts := e.facts(line.At)
	return len(facts.Grows) == 0 && slices.ContainsFunc(facts.Calls, func(c model.Call) bool { return c.Kind == model.CallAppend })
}

func kindOf(stack model.Stack) string {
	switch {
	case under("bytes.(*Buffer).", "strings.(*Builder).")(stack):
		return "buffer"
	case under("runtime.growslice")(stack):
		return "slice"
	case under("runtime.concatstring")(stack):
		return "string"
	}
	return "map"
}

// largeSlice is a size in bytes at which append has long stopped doubling.
const largeSlice = 64 << 10

// usualEnd returns the size that the slices or buffers that regrow on a stack reach,
// or zero if no one size stands for them. Where a few large ones make most of the bytes, it is theirs.
func (e *evidence) usualEnd(position string, stack model.Stack) int64 {
	reaching, samples := map[int64]int64{}, map[int64]int64{}
	for _, a := range e.allocs[position] {
		if a.Objects > 0 && regrows(a.Stack) && site(a.Stack) == site(stack) && kindOf(stack) != "map" {
			reaching[objectSize(a)] += a.Objects
			samples[objectSize(a)] += a.Samples
		}
	}
	often := maps.Clone(reaching)
	maps.DeleteFunc(often, func(size, _ int64) bool { return samples[size] < 3 })
	usual := usualLargest(often)
	var all, upToUsual, large, largest int64 // bytes
	for size, n := range reaching {
		if all, largest = all+size*n, max(largest, size); size <= usual {
			upToUsual += size * n
		} else if size >= largeSlice {
			large += size * n
		}
	}
	switch {
	case large > all/2:
		return largest
	case upToUsual < all/4:
		return 0
	}
	return usual
}

// adviseSize is for a container of the user's own.
func (e *evidence) adviseSize(f *finding, c cost, grown model.Growth, stack model.Stack) {
	name, size, where := "`"+grown.Name+"`", "its usual final size", "at the start"
	if grown.Name == "" {
		name = "A " + kindOf(stack)
	}
	if f.EditBytes = e.usualEnd(f.At.Position(), stack); f.EditBytes > 0 {
		size += " (≈" + unit.Bytes(float64(f.EditBytes)) + ")"
	}
	loop := e.facts(*f.At).Loop
	bounded := loop != nil && loop.Bound != ""
	if bounded {
		size = "`" + loop.Bound + "`"
	}
	if grown.DeclLine > 0 && grown.Local {
		where = fmt.Sprint("at line ", grown.DeclLine)
	}
	f.Summary = fmt.Sprintf("%s outgrows its memory and is copied again and again, which allocates %s.", name, e.amount(c))
	f.take(e.lines[f.At.Position()], metric.AllocLiveBytes)
	if (grown.Local || kindOf(stack) == "slice" && grown.Name != "" && f.EditBytes > 0) && !grown.Presized {
		f.Try = e.tryFix()
	}
	switch {
	case grown.Kind == model.ContainerString:
		f.Summary = fmt.Sprintf("Each addition to the string %s copies all of it, which allocates %s.", name, e.amount(c))
		f.Action = "Build it in a strings.Builder."
	case kindOf(stack) == "slice" && f.EditBytes >= largeSlice && !bounded:
		f.Action = fmt.Sprintf("It reaches ≈%s, and append grows a large slice by only a quarter. Make it with that capacity, double it when it is full, or reuse it with [:0].", unit.Bytes(float64(f.EditBytes)))
	case grown.Presized:
		f.Action = fmt.Sprintf("The capacity that it gets %s is too small; raise it to the usual final size.", where)
	case kindOf(stack) == "buffer":
		f.Action = fmt.Sprintf("Call Grow with the final length %s, or keep the buffer and Reset it.", where)
	case kindOf(stack) == "map":
		f.Action = fmt.Sprintf("Pass %s to make %s, or keep the map and clear it.", size, where)
	default:
		f.Action = fmt.Sprintf("Make it %[2]s with a capacity of %[1]s, or keep the slice and cut it back with [:0].", size, where)
	}
}
