// Log times `gotoll report` on a large log, beside `grep -c` for its gctrace
// lines, and gives gotoll's peak memory. They must count the same cycles. As
// grep's speed depends on the pattern, it runs with two: the start of the line,
// and words with a letter that is rare in this log, which it finds fastest.
//
//	go run ./benchmarks/log [-mb 1000] [-every 100] [-docker] [-pairs 7]
package main

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"log"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"gotoll/benchmarks/internal/harness"
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func main() {
	megabytes := flag.Int("mb", 1000, "the log's size")
	every := flag.Int("every", 100, "one line in so many is gctrace's; the rest are a web service's")
	docker := flag.Bool("docker", false, "wrap each line as Docker's json-file driver does")
	pairs := flag.Int("pairs", 7, "runs of gotoll and of grep, in turn")
	file := flag.String("file", "", "use this log, which is made if it does not exist")
	flag.Parse()
	dir, gotoll := harness.Start()
	defer os.RemoveAll(dir)
	if *file == "" {
		*file = filepath.Join(dir, "app.log")
	}
	if _, err := os.Stat(*file); err != nil {
		harness.Check(writeLog(*file, *megabytes*1e6, *every, *docker))
	}

	os.Setenv("LC_ALL", "C") // grep at its fastest
	patterns := []string{"^gc ", "ms clock"}
	if *docker {
		patterns[0] = `"gc `
	}
	commands := [][]string{{gotoll, "report", "--format", "json", *file}}
	for _, pattern := range patterns {
		commands = append(commands, []string{"grep", "-c", pattern, *file})
	}
	wall, cpu := make([][]float64, len(commands)), make([][]float64, len(commands))
	counts := map[string]bool{}
	var peak int64
	for round := range *pairs {
		for turn := range commands {
			i, start := (turn+round)%len(commands), time.Now()
			out, state := harness.Run(".", commands[i]...)
			wall[i], cpu[i] = append(wall[i], time.Since(start).Seconds()), append(cpu[i], (state.UserTime()+state.SystemTime()).Seconds())
			if i == 0 {
				var r report.Report
				harness.Check(json.Unmarshal(out, &r))
				out, peak = fmt.Appendf(nil, "%.0f", r.Subjects[0].Metrics.Of(metric.GCCycles)), max(peak, harness.PeakBytes(state))
			}
			counts[strings.TrimSpace(string(out))] = true
		}
	}
	cycles := slices.Collect(maps.Keys(counts))
	if len(cycles) != 1 {
		log.Fatalf("the counts differ: %s", cycles)
	}
	info, err := os.Stat(*file)
	harness.Check(err)
	fmt.Printf("A log of %.0f MB with %s cycles\n", float64(info.Size())/1e6, cycles[0])
	fmt.Printf("gotoll report: %s s, peak %d MiB\n", harness.Median(wall[0]), peak>>20)
	for i, pattern := range patterns {
		fmt.Printf("grep -c '%s': %s s; gotoll / grep: time %s, CPU %s\n", pattern, harness.Median(wall[i+1]), ratio(wall[0], wall[i+1]), ratio(cpu[0], cpu[i+1]))
	}
}

func ratio(a, b []float64) string {
	var ratios []float64
	for i := range a {
		ratios = append(ratios, a[i]/b[i])
	}
	return harness.Median(ratios)
}

func writeLog(name string, size, every int, docker bool) error {
	f, err := os.Create(name)
	if err != nil {
		return err
	}
	w, r := bufio.NewWriterSize(f, 1<<20), rand.New(rand.NewPCG(1, 1))
	wrap := func(line string) []byte {
		if !docker {
			return []byte(line)
		}
		record, _ := json.Marshal(map[string]string{"log": line, "stream": "stderr", "time": "2026-03-09T23:59:59.028170000Z"})
		return append(record, '\n')
	}
	// The service's lines are drawn from a stock, as making each anew would take most of the time.
	stock := make([][]byte, 20_000)
	for i := range stock {
		stock[i] = wrap(serviceLine(r))
	}
	for written, lines := 0, 1; written < size; lines++ {
		line := stock[r.IntN(len(stock))]
		if lines%every == 0 {
			line = wrap(cycleLine(r, lines/every))
		}
		w.Write(line)
		written += len(line)
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return f.Close()
}

func serviceLine(r *rand.Rand) string {
	pick := func(words ...string) string { return words[r.IntN(len(words))] }
	return fmt.Sprintf("time=2026-03-09T%02d:%02d:%02d.%03dZ level=%s msg=%q method=%s path=/api/%s/%d status=%s duration=%.1fms trace=%016x\n",
		r.IntN(24), r.IntN(60), r.IntN(60), r.IntN(1000), pick("info", "info", "info", "debug", "warn"),
		pick("request done", "cache miss, asking the database", "retrying after a timeout", "session created", "closing idle connection"),
		pick("GET", "GET", "POST"), pick("users", "orders", "search", "products"), r.IntN(1e6), pick("200", "200", "404", "500"), r.Float64()*90, r.Uint64())
}

func cycleLine(r *rand.Rand, n int) string {
	pause, mark, live := 10+r.IntN(40), 20+r.IntN(30), 200+r.IntN(20)
	return fmt.Sprintf("gc %d @%.3fs 3%%: 0.%d+%d+0.020 ms clock, 0.%d+%.1f/%d/%d+0.040 ms cpu, %d->%d->%d MB, %d MB goal, 2 MB stacks, 1 MB globals, 2 P\n",
		n, float64(n)*0.25+r.Float64()*0.1, pause, mark, 2*pause, 1+r.Float64()*8, mark/2, 10+r.IntN(10), 2*live-20, 2*live-r.IntN(20), live, 2*live)
}
