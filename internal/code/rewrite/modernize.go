package rewrite

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"
	"golang.org/x/tools/go/analysis/checker"
	"golang.org/x/tools/go/analysis/passes/modernize"
	"golang.org/x/tools/go/packages"

	"gotoll/internal/code/flow"
)

// A modernizer is one of x/tools' passes that saves an allocation. The passes
// mind the file's Go version themselves.
type modernizer struct {
	analyzer *analysis.Analyzer
	callees  []string                          // the allocating calls that it replaces
	doubt    func(*site, *ast.CallExpr) string // a case that it lets through and we do not
}

func modernizers() []modernizer {
	return []modernizer{
		{modernize.StringsSeqAnalyzer, []string{"strings.Split", "strings.Fields", "bytes.Split", "bytes.Fields"}, doubtLazySplit},
		{modernize.StringsCutAnalyzer, []string{"strings.Split", "strings.SplitN"}, func(*site, *ast.CallExpr) string { return "" }},
		{modernize.FmtAppendfAnalyzer, []string{"fmt.Sprintf", "fmt.Sprint", "fmt.Sprintln"}, doubtEmptyOutput},
		{modernize.SlicesSortAnalyzer, []string{"sort.Slice"}, doubtFloatOrder},
	}
}

// modernizeLine offers the fixes of those passes that rewrite a call on the line.
func modernizeLine(s *site) (drafts []*draft) {
	for _, m := range modernizers() {
		for _, cur := range s.calls() {
			if call := cur.Node().(*ast.CallExpr); slices.Contains(m.callees, s.Callee(call)) {
				drafts = append(drafts, m.fixes(s, call)...)
			}
		}
	}
	return drafts
}

func (m modernizer) fixes(s *site, call *ast.CallExpr) (drafts []*draft) {
	graph, err := checker.Analyze([]*analysis.Analyzer{m.analyzer}, []*packages.Package{s.Meta}, nil)
	if err == nil {
		err = graph.Roots[0].Err
	}
	if err != nil {
		return []*draft{s.draft().refuse("the %s pass failed: %v", m.analyzer.Name, err)}
	}
	touchesCallee := func(e analysis.TextEdit) bool { return e.Pos < call.Fun.End() && call.Fun.Pos() < e.End }
	for _, diagnostic := range graph.Roots[0].Diagnostics {
		for _, fix := range diagnostic.SuggestedFixes {
			if !slices.ContainsFunc(fix.TextEdits, touchesCallee) {
				continue
			}
			d := &draft{site: s, fix: fix}
			if doubt := m.doubt(s, call); doubt != "" {
				d.refuse("%s", doubt)
			}
			drafts = append(drafts, d.describe("%s", camel(fix.Message)))
		}
	}
	return drafts
}

// doubtLazySplit minds that an iterator reads its input as the loop goes, and
// that the loop's body becomes a function, in which recover does nothing.
func doubtLazySplit(s *site, call *ast.CallExpr) string {
	cur := cursor(s.nodes[0], call)
	fn, _ := flow.Func(cur)
	for _, other := range flow.All[*ast.CallExpr](fn) {
		if s.Builtin(other) == "recover" {
			return "the function calls recover"
		}
	}
	if strings.HasPrefix(s.Callee(call), "bytes.") {
		loop, ok := cur.Parent().Node().(*ast.RangeStmt)
		if !ok || s.Invariance(call, cursor(cur, loop)).Why != "" {
			return "the loop could change the bytes while they are being split"
		}
	}
	return ""
}

// doubtEmptyOutput minds that appending nothing to nil gives nil.
func doubtEmptyOutput(s *site, call *ast.CallExpr) string {
	if s.Callee(call) == "fmt.Sprintln" {
		return ""
	}
	if len(call.Args) > 0 {
		first := s.Info.Types[call.Args[0]].Value
		if first != nil && first.Kind() == constant.String {
			text := constant.StringVal(first)
			if text != "" && (text[0] != '%' || strings.ContainsAny(text, ":/,_=\n")) {
				return ""
			}
		}
	}
	return "empty output would become a nil slice"
}

func doubtFloatOrder(s *site, call *ast.CallExpr) string {
	slice, ok := s.Underlying(call.Args[0]).(*types.Slice)
	if !ok || !flow.IsString(slice.Elem()) && !flow.IsInteger(slice.Elem()) {
		return "slices.Sort puts NaN in another order"
	}
	return ""
}
