package rule

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

func growingContainer() Rule {
	return Rule{
		ID: GrowingContainer, Fires: "a slice, map, buffer or string is grown again and again",
		Help: Help{
			Mechanism: "When a slice is full, append allocates a larger array and copies everything over. The new " +
				"array has twice the size up to 256 elements, and beyond that nearer a quarter more. A large slice " +
				"built from nothing thus allocates about five times its final size. A map rehashes its entries into " +
				"a larger table, and buffers grow as slices do. A string cannot grow at all, so s += x copies the " +
				"whole of it each time.",
			Threshold: "Growing takes 3% of the CPU, and makes half of the bytes that the line allocates. Inside a " +
				"library a fifth of the bytes is enough, if all of the call's allocation takes 5% of the CPU.",
			Before: "var names []string\nfor _, u := range users {\n\tnames = append(names, u.Name)\n}",
			After: "names := make([]string, 0, len(users))\nfor _, u := range users {\n" +
				"\tnames = append(names, u.Name)\n}",
			Leave: "When the final size is usually far below the only bound that you know: the spare room then " +
				"costs more than the copies.",
		},
		Remedies: slices.Concat(containerRemedies().describe(), dependencyRemedies().describe()),
		needs:    []need{needStacks}, find: findGrowth,
		edits: []report.Edit{
			report.EditPresizeSlice, report.EditPresizeMap, report.EditPresizeBuffer,
			report.EditStringBuilder, report.EditReserve, report.EditRegrow, report.EditGrow,
			report.EditStackBuffer, report.EditScratchBuffer,
		},
	}
}

// A container is one of the user's own that a line keeps growing.
type container struct {
	model.Growth                     // what the source says of it; zero if that is not known
	kind         model.ContainerKind // what the stacks show it to be
	bound        string              // the most trips of the loop that fills it, as Go; "" if not known
	end          finalSize
	life         life
	made         *report.Location // the declaration of a local one
}

func containerRemedies() remedies[container] {
	all := remedies[container]{{
		id: "use-builder", when: "A string is added to in a loop.",
		applies: func(c container) bool { return c.Kind == model.ContainerString },
		advice:  "Build it in a strings.Builder.",
		edits:   []report.Edit{report.EditStringBuilder}, next: container.step,
	}, {
		id: "double-slice", when: "A slice grows to 64 KiB or more, and no loop bounds its length.",
		applies: func(c container) bool {
			return c.kind == model.ContainerSlice && c.end.capacity >= largeSlice && c.bound == ""
		},
		advice: "Make it with its final capacity, or double it when it is full.",
		detail: func(c container) string {
			return fmt.Sprintf("Its capacity reaches ≈%s, and append grows a large slice by only a quarter. "+
				"Make it with that capacity, or double it when it is full.%s",
				unit.Bytes(float64(c.end.capacity)), c.orReuse("cut it back with [:0]"))
		},
		edits: []report.Edit{report.EditRegrow}, next: container.step,
	}, {
		id: "raise-capacity", when: "The container is given a capacity, and outgrows it.",
		applies: func(c container) bool { return c.Presized },
		advice:  "Raise its capacity to the usual final size.",
		detail: func(c container) string {
			return fmt.Sprintf("The capacity that it gets %s is too small; raise it to the usual final size.", c.where())
		},
	}, {
		id: "presize-buffer", when: "A bytes.Buffer or strings.Builder grows from nothing.",
		applies: func(c container) bool { return c.kind == model.ContainerBuffer },
		advice:  "Call Grow with the final length first.",
		detail: func(c container) string {
			return fmt.Sprintf("Call Grow with the final length %s.%s", c.where(), c.orReuse("Reset it"))
		},
		edits: []report.Edit{report.EditPresizeBuffer, report.EditReserve, report.EditGrow}, next: container.step,
	}, {
		id: "presize-map", when: "A map grows from nothing.",
		applies: func(c container) bool { return c.kind == model.ContainerMap },
		advice:  "Pass its final size to make.",
		detail: func(c container) string {
			return fmt.Sprintf("Pass %s to make %s.%s", c.size(), c.where(), c.orReuse("clear it"))
		},
		edits: []report.Edit{report.EditPresizeMap}, next: container.step,
	}, {
		id: "presize-slice", when: "A slice grows from nothing.",
		advice: "Make it with its final capacity.",
		detail: func(c container) string {
			return fmt.Sprintf("Make it %s with a capacity of %s.%s", c.where(), c.size(), c.orReuse("cut it back with [:0]"))
		},
		edits: []report.Edit{report.EditPresizeSlice, report.EditReserve, report.EditRegrow}, next: container.step,
	}}
	for i := range all {
		all[i].changeAt = func(c container) *report.Location { return c.made }
	}
	return all
}

// orReuse offers to use the container again, if it is known to be dropped.
func (c container) orReuse(reset string) string {
	if !c.life.dies() {
		return ""
	}
	return " Or, as it is soon dropped, keep one and " + reset + "."
}

// step offers gotoll fix for a local variable, and for any slice whose size was measured.
func (c container) step() step {
	measured := c.kind == model.ContainerSlice && c.Name != "" && c.end.capacity > 0
	return fixIf((c.Local || measured) && !c.Presized)
}

// where words the place at which to give it a capacity.
func (c container) where() string {
	if c.Local && c.DeclLine > 0 {
		return fmt.Sprint("at line ", c.DeclLine)
	}
	return "at the start"
}

// size words the capacity to give it.
func (c container) size() string {
	switch {
	case c.bound != "":
		return "`" + c.bound + "`"
	case c.end.capacity > 0:
		return "its usual final size (" + c.end.words(c.ElementBytes) + ")"
	}
	return "its usual final size"
}

// dependencyRemedies are for a container inside a library.
func dependencyRemedies() remedies[model.Stack] {
	return append(libraryAllocationRemedies(), remedy[model.Stack]{
		id:   "presize-in-dependency",
		when: "A library grows a container of its own, and gotoll knows no option of that library's against it.",
		advice: "The edit is in that library: a capacity for the container. " +
			"On your side, reuse the value that holds it, or make fewer calls.",
	})
}

func findGrowth(e *evidence) []finding { return atEach(e.unexplained(), e.growthAt) }

// growthAt returns the finding for the call site at which a line regrows most.
func (e *evidence) growthAt(line *report.Site) (finding, bool) {
	regrowth, grown := e.growth(line)
	stack, _ := e.heaviest(line, regrowth, callSite)
	if stack == nil {
		return finding{}, false
	}
	c := e.costAt(line, func(s model.Stack) bool {
		return regrowth(s) && callSite(s) == callSite(stack) || fillsNewArray(s, stack)
	})
	whole := e.costAt(line, anyStack)
	part := c.toll / max(whole.toll, 1e-9)
	if whole.bytes > 0 {
		part = c.bytes / whole.bytes
	}
	kind := kindOf(stack)
	// A buffer that the user passed in is theirs to size, whichever library writes to it.
	own := direct(stack) || grown.Name != "" && kind == model.ContainerBuffer
	// A slice or buffer that only ever has one size is made once, and not regrown. A large map's tables are all alike.
	madeOnce := own && e.onlyCopies(line) || kind != model.ContainerMap && e.oneSizeShare(line, regrowth) > 0.95

	// For a library's call, what it regrows is the best lead even if that is
	// a small part, unless it has a known remedy.
	_, known := libraryAllocationRemedies().choose(stack)
	leastPart := 0.2
	if own || known && kind != model.ContainerBuffer {
		leastPart = 0.5
	}
	costly := e.isCostly(c, worthwhile) || !own && e.isCostly(whole, hotShare)
	if !costly || part < leastPart || madeOnce {
		return finding{}, false
	}

	f := e.explain(line.At)
	e.costs(&f, c)
	if own {
		e.adviseContainer(&f, line, c, grown, stack)
		return f, true
	}
	f.say("%s regrows a %s at %s, which allocates %s.", model.ShortName(callee(stack)), kind, e.blame(&f, stack), e.amount(c))
	if part < 0.9 && e.hasCPU() {
		f.say("All of the call's allocation takes ~%s of the CPU.", unit.Percent(whole.toll))
	}
	dependencyRemedies().advise(&f, stack)
	if !known && f.Cause != nil && e.moduleOf(f.Cause) != "" {
		f.ChangeAt, f.Action = f.Cause, f.Action+" "+editDependency
	}
	if kind != model.ContainerBuffer {
		f.next = step{kind: proveEdit} // the container is out of an edit's reach
	}
	return f, true
}

// adviseContainer is for a container of the user's own, which regrows on a stack.
func (e *evidence) adviseContainer(f *finding, line *report.Site, c cost, grown model.Growth, stack model.Stack) {
	own := container{Growth: grown, kind: kindOf(stack), end: e.finalSize(line, stack)}
	if loop := e.facts(line.At).Loop; loop != nil && !grown.Nested && grown.Local && grown.DeclLine <= loop.Line {
		own.bound = loop.Bound
	}
	own.life = e.lifeOf(line, anyStack, growthFate(grown))
	if grown.Local && grown.DeclLine > 0 {
		own.made = e.location(model.Frame{Function: line.At.Function, File: line.At.File, Line: grown.DeclLine, Yours: true})
	}
	f.EditBytes = own.end.capacity
	f.take(line, metric.AllocLiveBytes)
	switch {
	case grown.Kind == model.ContainerString:
		f.say("Each addition to the string `%s` copies all of it, which allocates %s.", grown.Name, e.amount(c))
	case grown.Name != "":
		f.say("`%s` outgrows its memory and is copied again and again, which allocates %s.", grown.Name, e.amount(c))
	default:
		f.say("A %s outgrows its memory and is copied again and again, which allocates %s.", own.kind, e.amount(c))
	}
	containerRemedies().advise(f, own)
}

// regrows reports whether a stack is in making a container larger, and not in sizing or cloning one.
func regrows(s model.Stack) bool {
	grows := under("runtime.growslice", "bytes.growSlice", "bytes.(*Buffer).grow", "runtime.hashGrow", "runtime.growWork",
		"internal/runtime/maps.(*table).rehash", "internal/runtime/maps.(*Map).growToTable")
	onPurpose := under("slices.Clone", "slices.Grow", "bytes.Clone", "bytes.(*Buffer).Grow")
	return grows(s) && !onPurpose(s)
}

// fillsNewArray reports whether a stack clears or copies memory for the function that regrows on another.
// Functions such as bytes.growSlice and io.ReadAll do that themselves, and not through append.
func fillsNewArray(s, regrowing model.Stack) bool {
	caller, _ := s.Caller()
	grower, _ := regrowing.Caller()
	return !caller.Yours && caller.Function == grower.Function && under("runtime.memclr", "runtime.memmove")(s)
}

// growth returns a test for the stacks on which a line regrows something, and what it grows if that is known.
func (e *evidence) growth(line *report.Site) (stackTest, model.Growth) {
	var last model.Growth
	for _, g := range e.facts(line.At).Grows {
		if g.Kind == model.ContainerString {
			return under("runtime.concatstring"), g
		}
		last = g
	}
	return regrows, last
}

// onlyCopies reports whether a line's append makes a new slice and grows none, as append([]T(nil), s...) does.
func (e *evidence) onlyCopies(line *report.Site) bool {
	facts := e.facts(line.At)
	appends := slices.ContainsFunc(facts.Calls, func(c model.Call) bool { return c.Kind == model.CallAppend })
	return appends && len(facts.Grows) == 0
}

// kindOf returns what a stack regrows. A strings.Builder counts as a buffer.
func kindOf(stack model.Stack) model.ContainerKind {
	switch {
	case under("bytes.(*Buffer).", "strings.(*Builder).")(stack):
		return model.ContainerBuffer
	case under("runtime.growslice")(stack):
		return model.ContainerSlice
	case under("runtime.concatstring")(stack):
		return model.ContainerString
	}
	return model.ContainerMap
}
