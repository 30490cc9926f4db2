package workload

import (
	"context"
	"fmt"
	"slices"

	"gotoll/internal/analyze/rule"
	"gotoll/internal/code/inspect"
	"gotoll/internal/code/rewrite"
	"gotoll/internal/core/model"
	"gotoll/internal/workflow/pipeline"
)

// checkEdits marks the lines whose findings would send the user to gotoll fix in vain.
// loaded holds the packages that need no second loading, by file.
func (b *Builder) checkEdits(ctx context.Context, rec *model.Recording, files map[string]string, loaded map[string]*inspect.Package, known func() *memo) {
	for _, s := range pipeline.Report(rec).Subjects {
		for _, f := range s.Findings {
			if !rule.OffersFix(f) {
				continue
			}
			source := rec.Sources[f.At.Position()]
			if source == nil || slices.Contains(source.NoEdit, f.Rule) {
				continue
			}
			request := rewrite.Request{Rule: f.Rule, File: files[f.At.File], Line: f.At.Line, Bytes: f.EditBytes}
			key := fmt.Sprint(request)
			if _, ok := known().Edits[key]; !ok {
				pkg := b.packageOf(ctx, request.File, loaded)
				if pkg == nil {
					continue // gotoll fix says why
				}
				_, err := rewrite.Suggest(pkg, request)
				known().Edits[key] = err == nil
				known().save()
			}
			if !known().Edits[key] {
				source.NoEdit = append(source.NoEdit, f.Rule)
			}
		}
	}
}

// packageOf returns the package of a file, or nil if it cannot be loaded. It tries each file once.
func (b *Builder) packageOf(ctx context.Context, file string, loaded map[string]*inspect.Package) *inspect.Package {
	if _, tried := loaded[file]; !tried {
		_ = b.Inspect(func(cfg inspect.Config) error {
			pkgs, err := inspect.Load(ctx, cfg, []string{file})
			loaded[file] = pkgs[file]
			return err
		})
	}
	return loaded[file]
}
