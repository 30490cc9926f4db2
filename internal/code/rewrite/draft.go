package rewrite

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"golang.org/x/tools/go/analysis"

	"gotoll/internal/code/flow"
	"gotoll/internal/core/report"
)

// A draft is a suggested fix in the making. The first refusal sticks, so a
// check can write its edit without testing each step.
type draft struct {
	*site
	fix     analysis.SuggestedFix
	imports []string // the rest is for the site's own file
	helpers []string
	names   []string
	refusal error
}

func (s *site) draft() *draft { return &draft{site: s} }

func (d *draft) refuse(format string, args ...any) *draft {
	if d.refusal == nil {
		d.refusal = fmt.Errorf(format, args...)
	}
	return d
}

func (d *draft) describe(format string, args ...any) *draft {
	d.fix.Message = fmt.Sprintf(format, args...)
	return d
}

func (d *draft) edit(from, to token.Pos, text string) {
	d.fix.TextEdits = append(d.fix.TextEdits, analysis.TextEdit{Pos: from, End: to, NewText: []byte(text)})
}

func (d *draft) replace(n ast.Node, text string) { d.edit(n.Pos(), n.End(), text) }

func (d *draft) insert(pos token.Pos, text string) { d.edit(pos, pos, text) }

// inList reports whether other statements can stand beside the one at cur.
func inList(cur flow.Cursor) bool {
	switch parent := cur.Parent().Node().(type) {
	case *ast.BlockStmt, *ast.CaseClause:
		return flow.Is[ast.Stmt](cur.Node())
	case *ast.CommClause:
		return cur.Node() != parent.Comm
	}
	return false
}

// labelled returns a statement with its labels.
func labelled(stmt flow.Cursor) flow.Cursor {
	for flow.Is[*ast.LabeledStmt](stmt.Parent().Node()) {
		stmt = stmt.Parent()
	}
	return stmt
}

// before puts lines ahead of a statement, its labels and the comment above it.
func (d *draft) before(stmt flow.Cursor, lines string) {
	stmt = labelled(stmt)
	switch {
	case !inList(stmt):
		d.refuse("line %d has no room for another statement", d.Line(stmt.Node().Pos()))
	case flow.HasGoto(flow.Decl(stmt)):
		d.refuse("a goto could jump past the new code")
	}
	d.insert(d.top(stmt.Node()), lines+"\n")
}

// top is the start of n, or of the comment that stands directly above it.
func (s *site) top(n ast.Node) token.Pos {
	for _, group := range s.syntax(n.Pos()).Comments {
		if s.Line(group.End()) == s.Line(n.Pos())-1 && s.startsLine(group.Pos()) && s.startsLine(n.Pos()) {
			return group.Pos()
		}
	}
	return n.Pos()
}

func (s *site) lineStart(pos token.Pos) token.Pos {
	return pos - token.Pos(s.Fset.PositionFor(pos, false).Column-1)
}

func (s *site) startsLine(pos token.Pos) bool {
	return strings.TrimSpace(s.between(s.lineStart(pos), pos)) == ""
}

// trailer returns the rest of n's last line if that is blank or a // comment.
func (s *site) trailer(n ast.Node) (string, bool) {
	rest, _, _ := strings.Cut(string(s.Sources[s.path(n.Pos())][s.offset(n.End()):]), "\n")
	trimmed := strings.TrimSpace(rest)
	return rest, trimmed == "" || strings.HasPrefix(trimmed, "//")
}

// endWithComment is the end of n, or of the // comment beside it.
func (s *site) endWithComment(n ast.Node) token.Pos {
	if rest, ok := s.trailer(n); ok {
		return n.End() + token.Pos(len(strings.TrimRight(rest, "\r")))
	}
	return n.End()
}

// cut deletes a statement that is to move, and returns the comments that move with it.
func (d *draft) cut(stmt ast.Node) (above, beside string) {
	from, to := d.top(stmt), stmt.End()
	above = d.between(from, stmt.Pos())
	if rest, ok := d.trailer(stmt); ok && d.startsLine(from) {
		beside, from, to = rest, d.lineStart(from), to+token.Pos(len(rest)+1)
		// A blank line that set the statement apart goes too, if the block now begins with it.
		src := d.Sources[d.path(from)]
		next, _, _ := strings.Cut(string(src[d.offset(to):]), "\n")
		if strings.TrimSpace(next) == "" && strings.HasSuffix(strings.TrimSpace(string(src[:d.offset(from)])), "{") {
			to += token.Pos(len(next) + 1)
		}
	}
	d.edit(from, to, "")
	return above, strings.TrimRight(beside, "\r")
}

// finish turns the draft into a candidate, or returns its refusal.
func (d *draft) finish(check report.Edit) (Candidate, error) {
	if d.refusal != nil {
		return Candidate{}, d.refusal
	}
	if d.losesComment() {
		return Candidate{}, errors.New("the edit would lose a comment")
	}
	c := Candidate{Check: check, Description: d.fix.Message}
	for _, edit := range d.fix.TextEdits {
		if err := d.editable(edit.Pos); err != nil {
			return Candidate{}, err
		}
		path := d.path(edit.Pos)
		i := slices.IndexFunc(c.Files, func(f FileEdit) bool { return f.Path == path })
		if i < 0 {
			i = len(c.Files)
			c.Files = append(c.Files, FileEdit{Path: path, Hash: Hash(d.Sources[path])})
		}
		f := &c.Files[i]
		end := max(edit.Pos, edit.End) // an insertion may leave End unset
		f.Edits = append(f.Edits, TextEdit{d.offset(edit.Pos), d.offset(end), string(edit.NewText)})
		f.Unused = append(f.Unused, d.importsNamedIn(edit.Pos, end)...)
		if path == d.path(d.file.Node().Pos()) {
			f.Imports, f.Helpers, f.Names = d.imports, d.helpers, d.names
		}
	}
	return c, nil
}

func (d *draft) losesComment() bool {
	var written strings.Builder
	for _, edit := range d.fix.TextEdits {
		written.Write(edit.NewText)
	}
	kept := strings.ReplaceAll(written.String(), "\r", "")
	for _, edit := range d.fix.TextEdits {
		for _, group := range d.syntax(edit.Pos).Comments {
			for _, comment := range group.List {
				if edit.Pos <= comment.Pos() && comment.Pos() < edit.End && !strings.Contains(kept, comment.Text) {
					return true
				}
			}
		}
	}
	return false
}
