// Trace times `gotoll report` on an execution trace, beside a bare read loop
// of x/exp/trace and `go tool trace -pprof=sched`, and gives each one's peak memory.
//
//	go run ./benchmarks/trace [-mb 90] [-pairs 7] [-tool=false]
package main

import (
	"bufio"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/exp/trace"

	"gotoll/benchmarks/internal/harness"
)

func main() {
	megabytes := flag.Int64("mb", 90, "the trace's size")
	pairs := flag.Int("pairs", 7, "runs of gotoll and of the bare loop, in turn")
	tool := flag.Bool("tool", true, "also run go tool trace once, which takes some 60 times the trace's size in memory")
	file := flag.String("file", "", "use this trace, which is made if it does not exist")
	role := flag.String("as", "", "internal: write or read the file")
	flag.Parse()
	switch *role {
	case "writer":
		harness.Check(writeTrace(*file, *megabytes*1e6))
		return
	case "reader":
		harness.Check(readTrace(*file))
		return
	}

	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	harness.Check(err)
	if *file == "" {
		*file = filepath.Join(dir, "trace.out")
	}
	// A child's peak memory starts from its parent's, so this process does no work itself.
	if _, err := os.Stat(*file); err != nil {
		harness.Run(".", self, "-as=writer", "-file", *file, "-mb", fmt.Sprint(*megabytes))
	}
	info, err := os.Stat(*file)
	harness.Check(err)
	fmt.Printf("A trace of %.0f MB\n", float64(info.Size())/1e6)

	var bare, ours, peer runs
	for i := range *pairs {
		turns := []func(){
			func() { bare.add(self, "-as=reader", "-file", *file) },
			func() { ours.add(gotoll, "report", *file) },
		}
		turns[i%2]()
		turns[1-i%2]()
	}
	bare.print("bare read loop")
	ours.print("gotoll report")
	fmt.Println("gotoll / bare loop, time:", harness.Median(ratios(ours.seconds, bare.seconds)))
	fmt.Println("gotoll / bare loop, CPU:", harness.Median(ratios(ours.cpu, bare.cpu)))
	if *tool {
		path, _ := harness.Run(".", "go", "tool", "-n", "trace") // built now, and not while it is timed
		peer.add(strings.TrimSpace(string(path)), "-pprof=sched", *file)
		peer.print("go tool trace")
		fmt.Println("go tool trace / gotoll, time:", harness.Median(ratios(slices.Repeat(peer.seconds, *pairs), ours.seconds)))
	}
}

// runs are the measurements of one command.
type runs struct {
	seconds []float64
	cpu     []float64 // seconds, user and system
	peak    int64     // bytes
}

func (r *runs) add(command ...string) {
	start := time.Now()
	_, state := harness.Run(".", command...)
	r.seconds = append(r.seconds, time.Since(start).Seconds())
	r.cpu = append(r.cpu, (state.UserTime() + state.SystemTime()).Seconds())
	r.peak = max(r.peak, harness.PeakBytes(state))
}

func (r *runs) print(name string) {
	fmt.Printf("%-16s %s s, CPU %s s, peak %d MiB\n", name, harness.Median(r.seconds), harness.Median(r.cpu), r.peak>>20)
}

func ratios(a, b []float64) (list []float64) {
	for i := range a {
		list = append(list, a[i]/b[i])
	}
	return list
}

func readTrace(file string) error {
	f, err := os.Open(file)
	if err != nil {
		return err
	}
	defer f.Close()
	r, err := trace.NewReader(bufio.NewReader(f))
	for err == nil {
		_, err = r.ReadEvent()
	}
	if err == io.EOF {
		return nil
	}
	return err
}
