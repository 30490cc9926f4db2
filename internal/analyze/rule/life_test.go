package rule_test

import (
	"testing"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// returning returns a recording in which main.work, at line 7, returns what it allocates to line 20.
func returning(function string, kind model.CallKind, own, callers model.Fate) *model.Recording {
	rec := allocating(function, 48)
	c := rec.Captures[0]
	c.Allocs[0].Stack = append(c.Allocs[0].Stack, model.Frame{Function: "main.use", File: "main.go", Line: 20, Yours: true})
	rec.Sources["main.go:7"].Facts.Calls = []model.Call{{Kind: kind, Fate: own}}
	rec.Sources["main.go:20"] = &model.Source{Text: "x := work()", Facts: &model.Facts{
		Calls: []model.Call{{Kind: model.CallFunction, Callee: "main.work", Fate: callers}},
	}}
	return rec
}

func TestTheRemedySuitsTheLifetime(t *testing.T) {
	var (
		unknown  = model.Fate{}
		dies     = model.Fate{Lifetime: model.DiesInCall}
		returned = model.Fate{Lifetime: model.Returned}
		wrapped  = model.Fate{Lifetime: model.Returned, Wrapped: true}
		held     = model.Fate{Lifetime: model.Held, Into: "it.child"}
		stored   = model.Fate{Lifetime: model.Stored, Into: "all"}
	)
	const object, slice, table, text = "runtime.newobject", "runtime.makeslice", "runtime.makemap", "runtime.slicebytetostring"
	for title, test := range map[string]struct {
		rec      *model.Recording
		remedy   report.RemedyID
		changeAt int
		says     string
	}{
		"a map that dies":           {returning(table, model.CallMake, dies, unknown), "reuse-map", 0, "not needed after the call"},
		"a map that is returned":    {returning(table, model.CallMake, returned, unknown), "shrink-map", 0, "!clear it"},
		"a map that a caller keeps": {returning(table, model.CallMake, returned, stored), "shrink-map", 0, "kept in `all`"},
		"a map that a caller drops": {returning(table, model.CallMake, returned, dies), "reuse-map", 0, "main.go:20"},
		"a slice that dies":         {returning(slice, model.CallMake, dies, unknown), "use-stack-buffer", 0, ""},
		"a slice for a caller":      {returning(slice, model.CallMake, returned, dies), "pass-buffer", 20, ""},
		"a slice inside the result": {returning(slice, model.CallMake, wrapped, dies), "cut-from-batch", 0, ""},
		"a slice of unknown fate":   {returning(slice, model.CallMake, unknown, dies), "reuse-or-shrink", 0, "cannot tell"},
		"a string that is kept":     {returning(text, model.CallConversion, stored, unknown), "share-text", 0, ""},
		"a string for a caller":     {returning(text, model.CallConversion, returned, dies), "append-result", 20, ""},
		"a child that is replaced":  {returning(object, model.CallNew, returned, held), "hold-by-value", 20, "`it.child`"},
		"a pointer that is dropped": {returning(object, model.CallNew, returned, dies), "return-value", 0, ""},
		"a pointer that is kept":    {returning(object, model.CallNew, returned, stored), "allocate-in-bulk", 0, "If they die together"},
		"an object of unknown fate": {returning(object, model.CallNew, unknown, unknown), "reuse-or-batch", 0, "cannot tell"},
	} {
		t.Run(title, func(t *testing.T) {
			f := only(t, advised(test.rec), rule.HotAllocation)
			expect(t, f, test.remedy, test.says)
			if (f.ChangeAt != nil) != (test.changeAt > 0) || f.ChangeAt != nil && f.ChangeAt.Line != test.changeAt {
				t.Errorf("the line to change is %+v, want %d", f.ChangeAt, test.changeAt)
			}
		})
	}
}

func TestMeasuredLifetimesDecideOnBatches(t *testing.T) {
	stored := model.Fate{Lifetime: model.Stored}
	for remedy, longLived := range map[report.RemedyID]int64{"allocate-in-bulk": 0, "merge-objects": 100} {
		rec := returning("runtime.newobject", model.CallNew, stored, model.Fate{})
		rec.Captures[0].Allocs[0].ShortLived, rec.Captures[0].Allocs[0].LongLived = 400, longLived
		expect(t, only(t, advised(rec), rule.HotAllocation), remedy, "!If they die together")
	}
}

func TestABoxedMapKey(t *testing.T) {
	key := model.Escape{Subject: "key", Kind: model.EscapeValue, Cause: model.CauseMapKey, Reason: "`key`"}
	expect(t, only(t, advised(allocating("runtime.convT", 32, key)), rule.HotAllocation), "type-map-key", "!clear it")
}

func TestAColdBranchIsTheLineToChange(t *testing.T) {
	leak := model.Leak{At: model.Frame{File: "check.go", Line: 31, Yours: true}, Parameter: "names", Cold: true}
	escape := model.Escape{Subject: "... argument", Kind: model.EscapeValue, Cause: model.CausePassed, Leak: leak, Reason: "it"}
	f := only(t, advised(allocating("runtime.newobject", 48, escape)), rule.HotAllocation)
	expect(t, f, "copy-in-cold-branch", "a copy of `names`")
	if f.ChangeAt == nil || f.ChangeAt.Position() != "check.go:31" {
		t.Errorf("the line to change is %+v", f.ChangeAt)
	}
}

func TestADependencyIsNamedWithItsVersion(t *testing.T) {
	rec := allocating("runtime.newobject", 48)
	c := rec.Captures[0]
	inside := model.Frame{Function: "example.com/lib/v2/lex.Next", File: "example.com/lib/v2/lex/next.go", Line: 12}
	c.Allocs[0].Stack = model.Stack{c.Allocs[0].Stack[0], inside, c.Allocs[0].Stack[2]}
	c.CPU[0].Stack, c.Modules = c.Allocs[0].Stack, map[string]string{"example.com/lib/v2": "v2.3.0"}
	f := only(t, advised(rec), rule.HotAllocation)
	expect(t, f, "change-dependency", "lex/next.go:12 in example.com/lib/v2 v2.3.0", "!less often")
	if f.ChangeAt == nil || f.ChangeAt.Position() != inside.Position() {
		t.Errorf("the line to change is %+v", f.ChangeAt)
	}
}

func TestAKeptResultIsNotToldToAppend(t *testing.T) {
	for remedy, fate := range map[report.RemedyID]model.Lifetime{"use-append-form": model.DiesInCall, "share-results": model.Stored} {
		rec := allocating("strconv.Itoa", 8)
		rec.Sources["main.go:7"].Facts.Calls = []model.Call{{Callee: "strconv.Itoa", Fate: model.Fate{Lifetime: fate}}}
		expect(t, only(t, advised(rec), rule.HotAllocation), remedy)
	}
}
