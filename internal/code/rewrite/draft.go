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
	"gotoll/internal/code/safety"
	"gotoll/internal/core/report"
)

// A draft is an edit in the making: its text, and its claims of what that text
// does. The first refusal sticks, so an edit can be written without testing each step.
type draft struct {
	*site
	fix     analysis.SuggestedFix
	claims  []safety.Claim
	refusal error

	// These are for the site's own file; see [FileEdit].
	imports []string
	helpers []string
	names   []string
}

func (s *site) draft() *draft { return &draft{site: s} }

// claim states what the draft does. The claims are proved by finish.
func (d *draft) claim(claims ...safety.Claim) { d.claims = append(d.claims, claims...) }

// refuse gives up on code that does not have the shape which the edit needs.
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

// before puts lines ahead of a statement, its labels and the comment above it.
func (d *draft) before(stmt flow.Cursor, lines string) {
	stmt = flow.Labelled(stmt)
	switch {
	case !flow.InList(stmt):
		d.refuse("line %d has no room for another statement", d.Line(stmt.Node().Pos()))
	case flow.HasGoto(flow.Decl(stmt)):
		d.refuse("a goto could jump past the new code")
	}
	d.insert(d.top(stmt.Node()), lines+"\n")
}

// after puts lines after a statement and the comment beside it.
func (d *draft) after(stmt flow.Cursor, lines string) {
	if !flow.InList(stmt) {
		d.refuse("line %d has no room for another statement", d.Line(stmt.Node().Pos()))
	}
	d.insert(d.endWithComment(stmt.Node()), "\n"+lines)
}

// guarded returns stmt under a condition, or as it is if that is empty.
func guarded(condition, stmt string) string {
	if condition == "" {
		return stmt
	}
	return "if " + condition + " {\n" + stmt + "\n}"
}

// top is the start of n, or of the comment that stands directly above it.
func (s *site) top(n ast.Node) token.Pos {
	for _, group := range s.Syntax(n.Pos()).Comments {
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
		beside = rest
		from, to = d.lineStart(from), to+token.Pos(len(rest)+1)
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

// finish proves the draft's claims and turns it into a candidate, or returns
// why it cannot. Every edit comes through here.
func (d *draft) finish(kind report.Edit) (Candidate, error) {
	switch {
	case d.refusal != nil:
		return Candidate{}, d.refusal
	case len(d.claims) == 0:
		return Candidate{}, errors.New("the edit does not say what it does, so it cannot be proved")
	case d.losesComment():
		return Candidate{}, errors.New("the edit would lose a comment")
	}
	for _, edit := range d.fix.TextEdits {
		d.claim(safety.Written{Code: string(edit.NewText), Pos: edit.Pos})
	}
	for _, helper := range d.helpers {
		d.claim(safety.Written{Code: helper, Pos: d.file.Node().Pos()})
	}
	if err := d.Prove(d.claims...); err != nil {
		return Candidate{}, err
	}

	c := Candidate{Kind: kind, Description: d.fix.Message}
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
		for _, group := range d.Syntax(edit.Pos).Comments {
			for _, comment := range group.List {
				if edit.Pos <= comment.Pos() && comment.Pos() < edit.End && !strings.Contains(kept, comment.Text) {
					return true
				}
			}
		}
	}
	return false
}
