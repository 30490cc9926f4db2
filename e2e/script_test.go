package e2e

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/tidwall/gjson"
)

// TestScripts runs testdata/scripts. They share the user's build and module caches.
func TestScripts(t *testing.T) {
	shared := []string{"GOCACHE", "GOMODCACHE", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GOTOOLCHAIN", "CGO_ENABLED"}
	out, err := exec.Command("go", append([]string{"env"}, shared...)...).Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(out), "\n")
	examples, _ := filepath.Abs("../examples")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Setup: func(env *testscript.Env) error {
			for i, name := range shared {
				env.Setenv(name, values[i])
			}
			env.Setenv("GOTOLL_CACHE", filepath.Join(env.WorkDir, ".cache"))
			env.Setenv("GOFLAGS", "-buildvcs=false")
			env.Setenv("EXAMPLES", examples)
			env.Setenv("SAMPLES", filepath.Join(examples, "../internal/fixture/testdata"))
			listener, err := net.Listen("tcp", "127.0.0.1:0")
			if err != nil {
				return err
			}
			env.Setenv("ADDR", listener.Addr().String()) // free once it is closed
			return listener.Close()
		},
		Condition: func(name string) (bool, error) {
			return map[string]bool{"slow": *slow, "cgo": values[len(shared)-1] == "1", "root": os.Geteuid() == 0}[name], nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"json": checkJSON, "status": checkStatus, "clean": checkClean},
	})
}

// checkJSON is `json FILE PATH OPERATOR VALUE`, or `json FILE PATH` for presence. A document of gotoll's must fit its schema too.
// PATH is gjson's, and an operator is ==, ~ (a regular expression), < or >.
func checkJSON(ts *testscript.TestScript, negated bool, args []string) {
	document := ts.ReadFile(args[0])
	if !gjson.Valid(document) {
		ts.Fatalf("%s is not JSON", args[0])
	}
	if gjson.Get(document, "schema").Exists() {
		ts.Check(checkSchema(document))
	}
	got := gjson.Get(document, args[1])
	holds := got.Exists()
	if len(args) == 4 {
		number, _ := strconv.ParseFloat(args[3], 64)
		switch args[2] {
		case "==":
			holds = holds && got.String() == args[3]
		case "~":
			holds = holds && regexp.MustCompile(args[3]).MatchString(got.String())
		case "<":
			holds = holds && got.Float() < number
		case ">":
			holds = holds && got.Float() > number
		default:
			ts.Fatalf("unknown operator %s", args[2])
		}
	}
	if holds == negated {
		ts.Fatalf("%s is %s", args[1], got.Raw)
	}
}

// checkStatus is `status N COMMAND…`: the command must exit with N.
func checkStatus(ts *testscript.TestScript, _ bool, args []string) {
	status := 0
	if err := ts.Exec(args[1], args[2:]...); err != nil {
		exit, ok := err.(*exec.ExitError)
		if !ok {
			ts.Fatalf("%v", err)
		}
		status = exit.ExitCode()
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}

// checkClean is `clean`: gotoll has left no temporary file, and nothing listens on $ADDR.
func checkClean(ts *testscript.TestScript, _ bool, _ []string) {
	if left, _ := filepath.Glob(filepath.Join(ts.Getenv("TMPDIR"), "go*")); len(left) > 0 {
		ts.Fatalf("left behind: %s", left)
	}
	if conn, err := net.Dial("tcp", ts.Getenv("ADDR")); err == nil {
		conn.Close()
		ts.Fatalf("the server still listens")
	}
}
