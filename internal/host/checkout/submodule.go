package checkout

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"strings"
)

// extractSubmodules fills in the submodules of the commit that was extracted at
// parent. Nothing is fetched: one whose objects are missing stays empty.
func (t *Tree) extractSubmodules(ctx context.Context, repo git, commit, parent, index string) error {
	listing, err := repo.run(ctx, "ls-tree", "-r", "-z", commit)
	if err != nil {
		return err
	}
	for _, entry := range records(listing) {
		link, ok := strings.CutPrefix(entry, "160000 commit ")
		if !ok {
			continue
		}
		pinned, name, _ := strings.Cut(link, "\t")
		at := path.Join(parent, name)
		gitDir, found := holderOf(ctx, pinned, filepath.Join(t.source, at, ".git"), storedModule(ctx, repo, commit, name))
		if !found {
			t.Caveats = append(t.Caveats, fmt.Sprintf("The submodule %s is empty in the base, as its commit %.12s is not here: run git submodule update --init, or git fetch inside it.", at, pinned))
			continue
		}
		t.submodules = append(t.submodules, at)
		if err := t.extract(ctx, gitDir, pinned, at, index); err != nil {
			return fmt.Errorf("submodule %s: %w", at, err)
		}
	}
	return nil
}

// holderOf returns the first of the git directories that has the commit.
func holderOf(ctx context.Context, commit string, gitDirs ...string) (gitDir string, found bool) {
	for _, gitDir := range gitDirs {
		if !exists(gitDir) {
			continue
		}
		// Naming a work tree stops git from entering the configured one, which may be gone.
		repo := git{env: []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=."}}
		if _, err := repo.run(ctx, "cat-file", "-e", commit+"^{commit}"); err == nil {
			return gitDir, true
		}
	}
	return "", false
}

// storedModule is where git keeps the objects of the submodule at path, even
// after it has been moved or removed. It is empty if the commit does not say.
func storedModule(ctx context.Context, repo git, commit, path string) string {
	settings, err := repo.run(ctx, "config", "-z", "--blob", commit+":.gitmodules", "--get-regexp", `^submodule\..*\.path$`)
	if err != nil {
		return ""
	}
	for _, setting := range records(settings) {
		if key, ok := strings.CutSuffix(setting, ".path\n"+path); ok {
			dir, _ := repo.run(ctx, "rev-parse", "--git-path", "modules/"+strings.TrimPrefix(key, "submodule."))
			return dir
		}
	}
	return ""
}
