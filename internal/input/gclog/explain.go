package gclog

import (
	"fmt"

	"gotoll/internal/core/model"
)

// explain says what each field of a record's text means.
func explain(text []byte) (list []model.Field) {
	var m match
	var r record
	if f := familyAt(text); f == nil || !f.match(&m, text) {
		return nil
	}
	r.set(&m, text)
	for i, t := range m.shape.tokens {
		switch f := fields[t.field]; {
		case t.text == leakCheck:
			list = append(list, model.Field{Text: leakCheck[1:], Meaning: "The goroutineleak profile asked for this cycle."})
		case t.text != "" || f.meaning == "":
		case t.field == goal && r.of[goal] >= noGoal:
			list = append(list, model.Field{Text: fmt.Sprintf(f.shown, m.textOf(text, i)), Meaning: "No goal: the GC is off."})
		default:
			list = append(list, model.Field{Text: fmt.Sprintf(f.shown, m.textOf(text, i)), Meaning: f.meaning})
		}
	}
	switch {
	case r.forced:
		list = append(list, model.Field{Text: "(forced)", Meaning: "The program asked for this, as with runtime.GC or debug.FreeOSMemory."})
	case r.kind == timerLine:
		list = append(list, model.Field{Text: "GC forced", Meaning: "No cycle had run for two minutes, so the runtime's timer starts one. The program did not ask for it."})
	}
	return list
}
