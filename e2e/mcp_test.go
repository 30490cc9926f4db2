//go:build linux

package e2e

import (
	"context"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"
)

var typescript = flag.Bool("typescript", false, "also drive gotoll mcp with the TypeScript SDK's client, which `npm ci` in browsertest installs")

// An agent is a client of gotoll mcp in a repository.
type agent struct {
	repository
	*mcp.ClientSession
	progress atomic.Int64
	temp     string
}

func newAgent(t *testing.T) *agent {
	a := &agent{repository: newRepository(t), temp: t.TempDir()}
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, &mcp.ClientOptions{
		ProgressNotificationHandler: func(context.Context, *mcp.ProgressNotificationClientRequest) { a.progress.Add(1) },
	})
	server := command(a.lib, "gotoll", "mcp")
	server.Env = append(os.Environ(), "TMPDIR="+a.temp)
	var err error
	if a.ClientSession, err = client.Connect(t.Context(), &mcp.CommandTransport{Command: server}, nil); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		a.Close()
		if left, _ := filepath.Glob(filepath.Join(a.temp, "go*")); len(left) > 0 {
			t.Errorf("left behind: %s", left)
		}
	})
	return a
}

type arguments = map[string]any

var repeatBenchmark = []string{"test", "-bench", "Repeat", "."}

func (a *agent) try(ctx context.Context, tool string, args arguments) (*mcp.CallToolResult, error) {
	params := &mcp.CallToolParams{Name: tool, Arguments: args, Meta: mcp.Meta{"progressToken": tool}}
	return a.CallTool(ctx, params)
}

// call returns a tool's result, which must be short and must have left the tree as it was.
func (a *agent) call(tool string, args arguments) gjson.Result {
	a.t.Helper()
	result, err := a.try(a.t.Context(), tool, args)
	whole, _ := json.Marshal(result)
	if err != nil || result.IsError || len(whole) >= 8000 {
		a.t.Fatalf("%s: %v, in %d bytes: %s", tool, err, len(whole), whole)
	}
	if changed := a.git("status", "--porcelain", "--ignored"); changed != "" {
		a.t.Errorf("%s changed the tree: %s", tool, changed)
	}
	return gjson.GetBytes(whole, "structuredContent")
}

func (a *agent) expect(result gjson.Result, path, part string) {
	a.t.Helper()
	if !strings.Contains(result.Get(path).String(), part) {
		a.t.Errorf("%s does not hold %q in %s", path, part, result)
	}
}

// fasterRepeat is written as agents write a patch: with the wrong counts in its hunk's header, and no context after it.
const fasterRepeat = `--- a/words.go
+++ b/words.go
@@ -10,3 +10,3 @@
 func Repeat(word string, n int) string {
-	text := ""
-	for range n {
-		text += word // @repeat
-	}
-	return text
+	return string(bytes.Repeat([]byte(word), n))
`

func TestAgentMeasuresPatchesAndProves(t *testing.T) {
	a := newAgent(t)
	line := marked(t, a.lib, "repeat")
	measured := a.call("measure", arguments{"workload": repeatBenchmark})
	a.expect(measured, "[findings.#.at,hot_lines.#.at]", line)
	a.expect(measured, "[findings.#.source,hot_lines.#.source]", "text += word")
	a.expect(a.call("report", arguments{"subject": "Repeat"}), "subjects.0.totals", "299 objects per operation")
	for _, at := range []string{line, "Repeat"} {
		a.expect(a.call("explain", arguments{"at": at}), "lines.0.at", line)
	}

	proved := a.call("prove", arguments{"workload": repeatBenchmark, "patch": fasterRepeat})
	a.expect(proved, "verdict", "better")
	a.expect(proved, "tests", "passed")
	a.expect(proved, "[lines.#.source,lines.#.was]", "text += word") // as the line that took its place is sampled or not
	if proved.Get("warning").Exists() || a.progress.Load() < 3 {
		t.Errorf("after %d notes of progress: %s", a.progress.Load(), proved)
	}
}

func TestAgentIsToldOfABadPatch(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	broken := a.call("prove", arguments{"workload": repeatBenchmark, "patch": strings.Replace(fasterRepeat, "(word), n)", "(word), 1)", 1)})
	a.expect(broken, "verdict", "worse")
	a.expect(broken, "failure", `Repeat gives "ab"`)

	a.replace("words_test.go", `"word", 300`, `"word", 3`)
	cheat := a.git("diff") + "\n"
	a.git("checkout", ".")
	cheated := a.call("prove", arguments{"workload": repeatBenchmark, "patch": cheat, "counts": true})
	a.expect(cheated, "changed_tests", "words_test.go")
	a.expect(cheated, "warning", "that judge it")
}

func TestAgentGetsADiff(t *testing.T) {
	needSlow(t)
	a := newAgent(t)
	fixed := a.call("fix", arguments{"workload": repeatBenchmark})
	apply := command(filepath.Join(a.lib, fixed.Get("diff_dir").String()), "git", "apply")
	apply.Stdin = strings.NewReader(fixed.Get("diff").String())
	finished(t, apply, 0)
	if diff := a.git("diff"); !strings.Contains(diff, "strings.Builder") {
		t.Errorf("the result is %s, and it changes\n%s", fixed, diff)
	}
}

func TestAgentIsRefused(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	for words, cause := range map[string]string{
		"test -exec touch .": "-exec is not offered", "test -toolexec=touch .": "-toolexec is not offered", "test -cpuprofile cpu.out .": "is not offered",
		"test . -args -test.memprofile=mem.out": "is not offered", "run --load-cmd true .": "are not offered", "run /bin/true": "not a package",
		"run example.com/other@latest": "not a package", "touch file": `starts with "test" or "run"`,
		"run --allow-remote --load http://127.0.0.1:1/ .": "are not offered",
	} {
		result, err := a.try(t.Context(), "measure", arguments{"workload": strings.Fields(words)})
		if err != nil || !result.IsError || !strings.Contains(result.Content[0].(*mcp.TextContent).Text, cause) {
			whole, _ := json.Marshal(result)
			t.Errorf("%s: %v, %s", words, err, whole)
		}
	}
}

// processesIn returns the names of those whose executable is below a folder.
func processesIn(dir string) (names []string) {
	links, _ := filepath.Glob("/proc/[0-9]*/exe")
	for _, link := range links {
		if path, _ := os.Readlink(link); strings.HasPrefix(path, dir) {
			names = append(names, filepath.Base(path))
		}
	}
	return names
}

func await(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(3 * time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("it never happened that ", what)
		}
	}
}

func TestAgentsCallLeavesNoProcess(t *testing.T) {
	t.Parallel()
	a := newAgent(t)
	start := func(ctx context.Context) {
		go a.try(ctx, "measure", arguments{"workload": []string{"test", "-bench", "Repeat", "-benchtime", "5m", "."}})
		await(t, "the benchmark ran", func() bool { return len(processesIn(a.temp)) > 0 })
	}
	ctx, cancel := context.WithCancel(t.Context())
	start(ctx)
	cancel()
	await(t, "the cancelled benchmark ended", func() bool { return len(processesIn(a.temp)) == 0 })
	a.expect(a.call("measure", arguments{"workload": []string{"test", "-bench", "Width", "-benchtime", "10x"}}), "subjects.0.name", "BenchmarkWidth")
}

func TestTypeScriptClient(t *testing.T) {
	if !*typescript {
		t.Skip("pass -typescript")
	}
	r := newRepository(t)
	client := command(r.lib, "node", mustAbs(t, "../browsertest/mcp-client.js"), "Repeat")
	client.Stdin = strings.NewReader(fasterRepeat)
	out := gjson.Parse(finished(t, client, 0))
	if !strings.Contains(out.Get("measured").Raw, marked(t, r.lib, "repeat")) || out.Get("proved.verdict").String() != "better" || out.Get("progress").Int() == 0 {
		t.Error(out)
	}
}
