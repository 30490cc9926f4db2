package checkout

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func atRef(t *testing.T, dir, ref string) *Tree {
	t.Helper()
	tree, err := AtRef(t.Context(), dir, ref, t.TempDir())
	must(t, err)
	return tree
}

func wantFiles(t *testing.T, dir string, want files) {
	t.Helper()
	for name, text := range want {
		if got := read(dir, name); got != text {
			t.Errorf("%s holds %q, want %q", name, got, text)
		}
	}
}

func TestRefIsACheckoutThatTouchesNothing(t *testing.T) {
	needUnix(t)
	repo := workspace(t)
	write(t, repo, files{"run.sh": "#!/bin/sh\n"})
	must(t, os.Chmod(filepath.Join(repo, "run.sh"), 0o755))
	must(t, os.Symlink("cmd/a.txt", filepath.Join(repo, "link")))
	commit(t, repo, files{
		".gitattributes": "hidden export-ignore\nstamp export-subst\ndos text eol=crlf\n",
		"hidden":         "kept", "stamp": "$Format:%H$", "dos": "line\n", "cmd/a.txt": "old",
	})
	runGit(t, repo, "tag", "-am", "first", "v1")
	commit(t, repo, files{"cmd/a.txt": "new", "later": "x", ".gitattributes": ""})
	write(t, repo, files{"cmd/a.txt": "stashed"})
	runGit(t, repo, "stash", "-q")
	write(t, repo, files{"cmd/a.txt": "staged"})
	runGit(t, repo, "add", "-A")
	write(t, repo, files{"cmd/a.txt": "edited"})
	runGit(t, repo, "config", "core.splitIndex", "true")
	runGit(t, repo, "config", "core.sparseCheckout", "true")
	write(t, repo, files{".git/info/sparse-checkout": "/cmd/\n"})
	for _, hook := range []string{"post-checkout", "post-index-change", "reference-transaction"} {
		write(t, repo, files{".git/hooks/" + hook: "#!/bin/sh\ntouch '" + repo + "/ran-" + hook + "'\n"})
		must(t, os.Chmod(filepath.Join(repo, ".git/hooks", hook), 0o755))
	}
	first := strings.TrimSpace(runGit(t, repo, "rev-parse", "HEAD~"))
	t.Setenv("GIT_INDEX_FILE", filepath.Join(repo, ".git/index")) // as inside a hook
	guard(t, repo)

	tree := atRef(t, filepath.Join(repo, "cmd"), "v1")
	wantFiles(t, tree.Root, files{"hidden": "kept", "stamp": "$Format:%H$", "dos": "line\r\n", "link": "old", "later": missing})
	wantFiles(t, tree.Dir, files{"a.txt": "old"})
	if info, err := os.Stat(filepath.Join(tree.Root, "run.sh")); err != nil || info.Mode()&0o100 == 0 {
		t.Errorf("run.sh is not executable: %v", err)
	}
	if tree.Commit != first || len(tree.Caveats) > 0 || tree.Hint() != "" {
		t.Errorf("%+v, want commit %s and no remarks", tree, first)
	}
	if got := tree.Path(filepath.Join(repo, "cmd")); got != tree.Dir || tree.Path("./cmd") != "./cmd" {
		t.Errorf("cmd maps to %s, want %s", got, tree.Dir)
	}
}

func TestRefFromALinkedWorkTree(t *testing.T) {
	top := workspace(t)
	repo, linked := filepath.Join(top, "repo"), filepath.Join(top, "linked")
	commit(t, repo, files{"a": "old"})
	runGit(t, repo, "worktree", "add", "-q", linked)
	commit(t, linked, files{"a": "new"})
	guard(t, top)
	wantFiles(t, atRef(t, linked, "HEAD").Dir, files{"a": "new"})
}

func TestRefBuildsWithModulesOutsideTheRepository(t *testing.T) {
	needUnix(t)
	const program = "package main\nimport \"lib\"\nfunc main() { print(lib.Name, \" old\") }\n"
	for name, setup := range map[string]files{
		"replace": {"repo/go.mod": "module app\ngo 1.22\nrequire lib v0.0.0\nreplace lib => ../lib\n"},
		"go.work": {"repo/go.mod": "module app\ngo 1.22\n", "go.work": "go 1.22\nuse ./repo\nuse ./lib\n"},
	} {
		t.Run(name, func(t *testing.T) {
			top := workspace(t)
			repo := filepath.Join(top, "repo")
			commit(t, top, files{"lib/go.mod": "module lib\ngo 1.22\n", "lib/lib.go": "package lib\nconst Name = \"lib\"\n"})
			write(t, top, setup)
			commit(t, repo, files{"main.go": program})
			write(t, repo, files{"main.go": "broken"})
			guard(t, top)

			tmp := t.TempDir()
			tree, err := AtRef(t.Context(), repo, "HEAD", tmp)
			must(t, err)
			if got := command(t, tree.Dir, "go", "run", "."); got != "lib old" {
				t.Errorf("printed %q", got)
			}
			if exists(filepath.Join(tree.Root, "../.git")) {
				t.Error("the enclosing repository is linked beside the copy")
			}
			must(t, os.RemoveAll(tmp))
		})
	}
}

func TestRefWarnsOfAbsolutePaths(t *testing.T) {
	repo := workspace(t)
	commit(t, repo, files{"go.mod": "module app\nreplace lib => " + filepath.Join(repo, "lib") + "\n"})
	if caveats := atRef(t, repo, "HEAD").Caveats; len(caveats) != 1 || !strings.Contains(caveats[0], "make the path relative") {
		t.Errorf("caveats: %q", caveats)
	}
}

func TestRefBorrowsIgnoredFiles(t *testing.T) {
	repo := workspace(t)
	commit(t, repo, files{".gitignore": "*.gen.go\ndist/\nvendor/\nhuge\ntmp/\n", "api/api.go": "tracked"})
	write(t, repo, files{
		"api/api.gen.go": "generated", "dist/js/app.js": "asset", "go.work": "go 1.22\n", "api/new.go": "untracked",
		"vendor/modules.txt": "", "huge": "", "tmp/.keep": "",
	})
	must(t, os.Truncate(filepath.Join(repo, "huge"), maxEntryBytes+1))

	tree, err := AtRef(t.Context(), repo, "HEAD", filepath.Join(repo, "tmp"))
	must(t, err)
	wantFiles(t, tree.Root, files{"api/api.gen.go": "generated", "dist/js/app.js": "asset", "go.work": "go 1.22\n", "api/new.go": missing})
	if want := []string{"api/new.go", "huge", "vendor/"}; !slices.Equal(tree.Absent, want) || !strings.Contains(tree.Hint(), "api/new.go, huge") {
		t.Errorf("absent: %q with hint %q, want %q", tree.Absent, tree.Hint(), want)
	}
	if len(tree.Caveats) != 1 || !strings.Contains(tree.Caveats[0], "api/api.gen.go, go.work, so") {
		t.Errorf("caveats: %q", tree.Caveats)
	}
}

func TestRefFillsInSubmodules(t *testing.T) {
	top := workspace(t)
	repo, lib := filepath.Join(top, "repo"), filepath.Join(top, "lib")
	commit(t, lib, files{"a": "pinned"})
	commit(t, repo, files{"b": ""})
	runGit(t, repo, "submodule", "add", "-q", "--name", "library", lib, "third/lib")
	commit(t, repo, nil)
	runGit(t, repo, "tag", "v1")
	commit(t, filepath.Join(repo, "third/lib"), files{"a": "moved on"})
	commit(t, repo, nil)
	runGit(t, repo, "config", "submodule.recurse", "true")

	t.Run("checked out", func(t *testing.T) {
		guard(t, top)
		wantFiles(t, atRef(t, repo, "v1").Root, files{"third/lib/a": "pinned"})
	})
	runGit(t, repo, "rm", "-q", "third/lib")
	t.Run("since removed", func(t *testing.T) {
		guard(t, top)
		wantFiles(t, atRef(t, repo, "v1").Root, files{"third/lib/a": "pinned"})
	})
	must(t, os.RemoveAll(filepath.Join(repo, ".git/modules")))
	if caveats := atRef(t, repo, "v1").Caveats; len(caveats) != 1 || !strings.Contains(caveats[0], "third/lib is empty") {
		t.Errorf("without its objects, caveats are %q", caveats)
	}
}

func TestRefErrors(t *testing.T) {
	top := workspace(t)
	t.Setenv("GIT_CEILING_DIRECTORIES", filepath.Dir(top))
	repo := filepath.Join(top, "repo")
	commit(t, repo, files{"a": ""})
	commit(t, repo, files{"young/b": ""})
	guard(t, top)
	for _, c := range []struct{ dir, ref, want string }{
		{top, "HEAD", "not in a git repository"},
		{repo, "mian", `no commit "mian"`},
		{repo, "--all", `no commit "--all"`},
		{repo, "HEAD:a", "no commit"},
		{repo, "HEAD~..HEAD", "no commit"},
		{filepath.Join(repo, "young"), "HEAD~", "young/ does not exist at HEAD~"},
	} {
		_, err := AtRef(t.Context(), c.dir, c.ref, t.TempDir())
		wantError(t, err, c.want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := AtRef(ctx, repo, "HEAD", t.TempDir()); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: %v", err)
	}
	t.Setenv("PATH", "")
	_, err := AtRef(t.Context(), repo, "HEAD", t.TempDir())
	wantError(t, err, "install git")
}

func TestRefBorrowsIgnoredFilesOfSubmodules(t *testing.T) {
	top := workspace(t)
	repo, lib := filepath.Join(top, "repo"), filepath.Join(top, "lib")
	commit(t, lib, files{".gitignore": "*.gen.go\n"})
	commit(t, repo, files{"b": ""})
	runGit(t, repo, "submodule", "add", "-q", lib, "third/lib")
	commit(t, repo, nil)
	write(t, repo, files{"third/lib/api.gen.go": "generated", "third/lib/new.go": "untracked"})

	tree := atRef(t, repo, "HEAD")
	wantFiles(t, tree.Root, files{"third/lib/api.gen.go": "generated", "third/lib/new.go": missing})
	if len(tree.Absent) != 1 || tree.Absent[0] != "third/lib/new.go" {
		t.Errorf("absent: %q", tree.Absent)
	}
}
