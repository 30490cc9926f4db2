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

	imports []newImport
	helpers []string // for the site's own file; see [FileEdit]
	names   []string
	parts   []*draft // see [draft.in]
}

// A newImport is an import path that a file needs.
type newImport struct{ file, path string }

func (s *site) draft() *draft { return &draft{site: s} }

// in returns a draft for the part of d that is written at another site, with that package's
// positions and claims. The edit needs all its parts, and has the description of d.
func (d *draft) in(there *site) *draft {
	part := there.draft()
	d.parts = append(d.parts, part)
	return part
}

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
	c := Candidate{Kind: kind, Description: d.fix.Message}
	parts := append([]*draft{d}, d.parts...)
	for _, part := range parts {
		if err := part.prove(); err != nil {
			return Candidate{}, err
		}
		part.addTo(&c)
	}
	if len(c.Files) == 0 || !slices.ContainsFunc(parts, func(part *draft) bool { return len(part.claims) > 0 }) {
		return Candidate{}, errors.New("the edit does not say what it does, so it cannot be proved")
	}
	for _, part := range parts {
		c.Files[0].Names = append(c.Files[0].Names, part.names...)
	}
	return c, nil
}

// prove checks what the draft does to its own package.
func (d *draft) prove() error {
	for _, edit := range d.fix.TextEdits {
		if err := d.editable(edit.Pos); err != nil {
			return err
		}
	}
	switch {
	case d.refusal != nil:
		return d.refusal
	case d.losesComment():
		return errors.New("the edit would lose a comment")
	}
	claims := slices.Clone(d.claims)
	for _, edit := range d.fix.TextEdits {
		claims = append(claims, safety.Written{Code: string(edit.NewText), Pos: edit.Pos})
	}
	for _, helper := range d.helpers {
		claims = append(claims, safety.Written{Code: helper, Pos: d.file.Node().Pos()})
	}
	return d.Prove(claims...)
}

// addTo adds the draft's text to a candidate.
func (d *draft) addTo(c *Candidate) {
	file := func(path string) *FileEdit {
		i := slices.IndexFunc(c.Files, func(f FileEdit) bool { return f.Path == path })
		if i < 0 {
			i = len(c.Files)
			c.Files = append(c.Files, FileEdit{Path: path, Hash: Hash(d.Sources[path])})
		}
		return &c.Files[i]
	}
	for _, edit := range d.fix.TextEdits {
		f := file(d.path(edit.Pos))
		end := max(edit.Pos, edit.End) // an insertion may leave End unset
		f.Edits = append(f.Edits, TextEdit{d.offset(edit.Pos), d.offset(end), string(edit.NewText)})
		f.Unused = append(f.Unused, d.importsNamedIn(edit.Pos, end)...)
	}
	// Only files that were checked by prove get more, so helpers need an edit in the site's file.
	for i := range c.Files {
		f := &c.Files[i]
		for _, imp := range d.imports {
			if imp.file == f.Path {
				f.Imports = append(f.Imports, imp.path)
			}
		}
		if f.Path == d.path(d.file.Node().Pos()) {
			f.Helpers = append(f.Helpers, d.helpers...)
		}
	}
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
