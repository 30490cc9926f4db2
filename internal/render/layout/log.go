package layout

import (
	"fmt"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/wording"
)

func (s subject) crash() Verdict {
	v := Verdict{Bad, "It crashed: a stack outgrew its limit of " + unit.Bytes(float64(s.Overflow.Limit)),
		wording.EndRecursion}
	if len(s.Overflow.Repeats) == 0 {
		v.Text = wording.NoRepeats
	}
	return v
}

func (s subject) recursion() []Block {
	if s.Overflow == nil || len(s.Overflow.Repeats) == 0 {
		return nil
	}
	return []Block{tabulate(s.Overflow.Repeats, s.all, words("The calls that repeat, innermost first", lineCell))}
}

// log gives what a runtime's log tells beside its metrics.
func (s subject) log() (blocks []Block) {
	if s.Log == nil {
		return nil
	}
	if len(s.Log.Fields) > 0 {
		blocks = append(blocks, tabulate(s.Log.Fields, true,
			words("Field", func(f model.Field) Cell { return Cell{Text: f.Text, Code: true} }),
			words("Meaning", func(f model.Field) Cell { return Cell{Text: f.Meaning} })).whole())
	} else if s.Log.Whole != nil {
		blocks = append(blocks, s.windows())
	}
	if len(s.Log.Inits) > 0 {
		blocks = append(blocks, tabulate(s.Log.Inits, s.all,
			words("Package", func(i model.Init) Cell { return Cell{Text: i.Package, Code: true} }),
			numbers("Time", func(i model.Init) Cell { return numberCell(unit.Seconds(float64(i.Nanos)/1e9), float64(i.Nanos)) }),
			numbers("Allocated", func(i model.Init) Cell { return bytesCell(i.Bytes) }),
			numbers("Objects", func(i model.Init) Cell { return countCell(i.Objects) })).titled("Initialising packages"))
	}
	return blocks
}

func (s subject) windows() Table {
	type window struct {
		*model.Window
		name string
	}
	windows := slices.DeleteFunc([]window{{s.Log.Whole, "in all"}, {s.Log.Busy, "busy"}, {s.Log.Worst, "worst"}}, func(w window) bool { return w.Window == nil })
	metrics := func(w window) metric.Set { return w.Metrics }
	return tabulate(windows, true,
		words("Window", func(w window) Cell { return Cell{Text: w.name} }),
		numbers("From", func(w window) Cell { return numberCell(fmt.Sprintf("%.2f s", w.From), w.From) }),
		numbers("To", func(w window) Cell { return numberCell(fmt.Sprintf("%.2f s", w.To), w.To) }),
		metricField("Cycles", metric.GCRate, metrics),
		numbers("Allocating", func(w window) Cell {
			return numberCell(wording.BytesPerSecond(w.Metrics, metric.AllocRate), w.Metrics.Of(metric.AllocRate))
		}),
		metricField("GC's share", metric.GCShare, metrics),
		pictures("", nil, func(w window) Cell {
			return Cell{Bar: []Segment{{Colour: Colour(metric.TollGCMark), Width: w.Metrics.Of(metric.GCShare)}}}
		}),
	).titled("The log's own " + s.value(metric.GCSharePrinted) + " is an average since the process began")
}
