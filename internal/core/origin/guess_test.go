package origin

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"gotoll/internal/core/model"
)

// Each line of a case is a function, its file, and the name wanted: after + if it is the user's, or * if it is in the workspace too.
func TestGuess(t *testing.T) {
	dir := t.TempDir()
	os.MkdirAll(filepath.Join(dir, "cmd/svc"), 0o700)
	os.WriteFile(filepath.Join(dir, "cmd/svc/main.go"), nil, 0o600)
	ws := Workspace{Dir: dir, Modules: []Module{{"example.com/svc", dir}}}
	for name, lines := range map[string]string{
		"built in a container": `
			runtime.main /usr/local/go/src/runtime/proc.go runtime/proc.go
			time.Sleep /usr/local/go/src/runtime/time.go runtime/time.go
			main.main /app/cmd/svc/main.go *cmd/svc/main.go
			example.com/svc/internal/db.Open /app/internal/db/db.go *internal/db/db.go
			github.com/BurntSushi/toml.Decode /go/pkg/mod/github.com/!burnt!sushi/toml@v1.2.0/decode.go github.com/BurntSushi/toml/decode.go
			gopkg.in/yaml%2ev3.Unmarshal /app/vendor/gopkg.in/yaml.v3/yaml.go gopkg.in/yaml.v3/yaml.go
			example.com/fork.Run /fork/run.go example.com/fork/run.go`,
		"with -trimpath": `
			strings.Repeat strings/strings.go strings/strings.go
			main.main example.com/svc/cmd/svc/main.go *cmd/svc/main.go
			example.com/svc/v2.Old example.com/svc/v2@v2.0.0/old.go example.com/svc/v2/old.go
			main.main _testmain.go main/_testmain.go`,
		"only package main": `
			main.main /build/cmd/svc/main.go *cmd/svc/main.go`,
		"another program with such a file": `
			main.main example.com/other/cmd/svc/main.go +main.go`,
		"another module": `
			runtime.gopark /home/dev/go/pkg/mod/golang.org/toolchain@v0.0.1-go1.27.3.linux-amd64/src/runtime/proc.go runtime/proc.go
			main.main /src/cmd/svc/main.go +cmd/svc/main.go
			other/text.Wrap /src/text/wrap.go +text/wrap.go
			golang.org/x/text/width.Of /home/dev/go/pkg/mod/golang.org/x/text@v0.3.0/width/w.go golang.org/x/text/width/w.go`,
		"GOPATH": `
			main.main /go/src/github.com/us/app/main.go +main.go
			github.com/us/app/db.Open /go/src/github.com/us/app/db/db.go +db/db.go
			github.com/them/lib.Do /go/src/github.com/them/lib/lib.go github.com/them/lib/lib.go`,
		"go install": `
			main.main /go/pkg/mod/github.com/us/app@v1.0.0/main.go +main.go
			github.com/us/app/db.Open /go/pkg/mod/github.com/us/app@v1.0.0/db/db.go +db/db.go
			github.com/them/lib.Do /go/pkg/mod/github.com/them/lib@v1.0.0/lib.go github.com/them/lib/lib.go`,
		"a path that leaves the module": `
			main.main example.com/svc/../../secret.go +../../secret.go`,
	} {
		var frames []model.Frame
		var got, want []string
		for line := range strings.Lines(strings.TrimSpace(lines)) {
			words := strings.Fields(line)
			frames, want = append(frames, model.Frame{Function: words[0], File: words[1]}), append(want, words[2])
		}
		guess := NewGuess(ws, frames)
		for _, raw := range frames {
			switch f, place := guess.Frame(raw); {
			case place == filepath.Join(dir, f.File):
				got = append(got, "*"+f.File)
			case f.Yours:
				got = append(got, "+"+f.File+place)
			default:
				got = append(got, f.File)
			}
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestFits(t *testing.T) {
	file := filepath.Join(t.TempDir(), "a.go")
	os.WriteFile(file, []byte("package a\nvar hook = func() {}\nfunc (t *T[E]) run() {\n\tgo func() {}()\n}\nfunc other() {}\n"), 0o600)
	for f, want := range map[model.Frame]bool{
		{Function: "example.com/a.(*T[...]).run.func1", Line: 4}:    true,
		{Function: "example.com/a.caller.(*T[...]).run.1", Line: 4}: true,
		{Function: "example.com/a.(*T[...]).run-range1", Line: 4}:   true,
		{Function: "example.com/a.init.func1", Line: 2}:             true,
		{Function: "example.com/a.(*T[...]).run", Line: 6}:          false,
		{Function: "example.com/a.other", Line: 60}:                 false,
	} {
		if Fits(file, []model.Frame{f}) != want {
			t.Errorf("%+v fits: %v", f, !want)
		}
	}
}
