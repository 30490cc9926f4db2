package pipeline

import (
	"context"
	"fmt"

	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/host/scratch"
)

const (
	editsCache = "edits.json"
	// mostAnswers bounds that cache, which starts afresh when it is full.
	mostAnswers = 2000
)

// An editChecker says whether gotoll fix has an edit for a finding, so that a
// report does not send the user there in vain.
//
// The answer depends on the version of gotoll, so it is no part of a recording.
// It is kept in gotoll's cache, where a later report on the recording finds it.
type editChecker struct {
	sources   map[string]*model.Source
	lifetimes []rewrite.Lifetime
	code      *inspector // nil if the code cannot be inspected

	answers map[string]bool // by the file's checksum and the request; nil until the first question
	changed bool
}

// fits returns true unless the edits are known not to fit. In doubt, gotoll fix can say why.
func (c *editChecker) fits(ctx context.Context, f report.Finding) bool {
	source := c.sources[f.At.Position()]
	if source == nil {
		return true
	}
	if c.answers == nil {
		scratch.Recall(editsCache, &c.answers)
	}
	key := fmt.Sprint(source.FileSum, f.At.Line, f.Edits, f.EditBytes)
	fits, known := c.answers[key]
	if c.code == nil {
		return fits || !known
	}

	// A package that is loaded anyway gives a fresher answer than the cache, as its other files may have changed.
	path := c.code.Files[f.At.File]
	if known && c.code.packages[path] == nil {
		return fits
	}
	pkg := c.code.packageOf(ctx, path)
	if pkg == nil {
		return true
	}
	_, refusal := rewrite.Suggest(pkg, rewrite.Request{Edits: f.Edits, File: path, Line: f.At.Line, Bytes: f.EditBytes, Lifetimes: c.lifetimes})
	c.remember(key, refusal == nil)
	return refusal == nil
}

func (c *editChecker) remember(key string, fits bool) {
	if c.answers == nil || len(c.answers) >= mostAnswers {
		c.answers = map[string]bool{}
	}
	c.answers[key], c.changed = fits, true
}

func (c *editChecker) save() {
	if c.changed {
		scratch.Remember(editsCache, c.answers)
	}
}
