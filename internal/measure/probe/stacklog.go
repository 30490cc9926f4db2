package probe

import (
	"cmp"
	"slices"

	"gotoll/internal/core/model"
)

// MaxStackLog bounds the moves that a process can be asked to log.
const MaxStackLog = 100_000

// addStackLog adds the moves that were logged in some windows, in order.
func (d *Decoder) addStackLog(c *model.Capture, windows []Window) {
	if !c.Has(model.ProbeStack) {
		return
	}
	for _, e := range d.entries[tollKindMove] {
		if slices.Contains(windows, Window(e.key[0])) {
			raw, _ := view[tollMove](e.value)
			c.StackLog = append(c.StackLog, d.stackStep(raw))
		}
	}
	slices.SortStableFunc(c.StackLog, func(a, b model.StackStep) int { return cmp.Compare(a.At, b.At) })
	c.StackLogLimit = int(min(d.header.logLimit, MaxStackLog))
	c.StackLog = c.StackLog[:min(len(c.StackLog), c.StackLogLimit)] // each window has its own limit
}

func (d *Decoder) stackStep(raw *tollMove) model.StackStep {
	key, pcs := view[tollEventKey](d.entry(raw.event).key)
	step := model.StackStep{
		At: int64(raw.at), Goroutine: int64(raw.goroutine), Go: int64(key.site),
		From: int64(key.a), To: int64(key.b), Used: int64(raw.used),
	}
	if step.To < step.From {
		step.Cycle = int64(raw.cycle)
	}
	if len(pcs) == 0 {
		return step
	}
	// The first PC is in the prologue of the function that did not fit; the rest are calls.
	if entered := d.stack(pcs[:1]); len(entered) > 0 {
		sizes := map[string]int64{}
		d.noteFrameSizes(sizes, pcs[:1])
		step.Entered = &entered[len(entered)-1]
		step.FrameBytes = sizes[step.Entered.Function]
	}
	if call, ok := d.stack(pcs[1:]).Yours(); ok {
		step.Call = &call
	}
	return step
}
