package rewrite

import (
	"go/ast"
	"slices"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
	"gotoll/internal/code/safety"
)

// A modernizer is one of x/tools' passes that saves an allocation. The passes
// mind the file's Go version, but their fixes are proved like any other edit.
type modernizer struct {
	analyzer *analysis.Analyzer
	callees  []string                       // the allocating calls that it replaces
	claim    func(flow.Cursor) safety.Claim // what it does to such a call
}

func modernizers() []modernizer {
	return []modernizer{
		{
			modernize.StringsSeqAnalyzer, []string{"strings.Split", "strings.Fields", "bytes.Split", "bytes.Fields"},
			func(call flow.Cursor) safety.Claim { return safety.Iterated{Call: call} },
		},
		{
			modernize.StringsCutAnalyzer, []string{"strings.Split", "strings.SplitN"},
			func(call flow.Cursor) safety.Claim { return safety.CutOnce{Call: call} },
		},
		{
			modernize.FmtAppendfAnalyzer, []string{"fmt.Sprintf", "fmt.Sprint", "fmt.Sprintln"},
			func(call flow.Cursor) safety.Claim { return safety.Appended{Call: call} },
		},
		{
			modernize.SlicesSortAnalyzer, []string{"sort.Slice"},
			func(call flow.Cursor) safety.Claim { return safety.Sorted{Call: call} },
		},
	}
}

// modernizeLine offers the fixes of those passes that rewrite a call on the line.
func modernizeLine(s *site) (drafts []*draft) {
	for _, m := range modernizers() {
		for _, cur := range s.calls() {
			if slices.Contains(m.callees, s.Callee(cur.Node().(*ast.CallExpr))) {
				drafts = append(drafts, m.fixes(s, cur)...)
			}
		}
	}
	return drafts
}

func (m modernizer) fixes(s *site, call flow.Cursor) (drafts []*draft) {
	// These passes look at one statement at a time, so they need only its file.
	pkg := *s.Meta
	pkg.Syntax = []*ast.File{s.file.Node().(*ast.File)}
	graph, err := checker.Analyze([]*analysis.Analyzer{m.analyzer}, []*packages.Package{&pkg}, nil)
	if err == nil {
		err = graph.Roots[0].Err
	}
	if err != nil {
		return []*draft{s.draft().refuse("the %s pass failed: %v", m.analyzer.Name, err)}
	}
	callee := call.Node().(*ast.CallExpr).Fun
	replacesCallee := func(e analysis.TextEdit) bool { return callee.Pos() <= e.Pos && e.End == callee.End() }
	for _, diagnostic := range graph.Roots[0].Diagnostics {
		for _, fix := range diagnostic.SuggestedFixes {
			if slices.ContainsFunc(fix.TextEdits, replacesCallee) {
				d := &draft{site: s, fix: fix}
				d.claim(m.claim(call))
				drafts = append(drafts, d.describe("%s", camel(fix.Message)))
			}
		}
	}
	return drafts
}
