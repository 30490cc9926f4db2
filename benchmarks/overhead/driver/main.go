// Driver gives one library, or a loop of one runtime call, about half a second of work, and prints how many GC cycles ran.
package main

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"go/format"
	"html/template"
	"io"
	"log"
	"runtime"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
)

const document = `{"kind": "Deployment", "spec": {"replicas": 3, "template": {"spec": {"containers":
  [{"name": "web", "resources": {"limits": {"cpu": 2, "memory": "512Mi"}}}]}}}}`

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// convertYAML starts a goroutine for each document, as a server would.
func convertYAML() {
	var wg sync.WaitGroup
	slots := make(chan struct{}, 8)
	for range 12_000 {
		slots <- struct{}{}
		wg.Go(func() {
			var value map[string]any
			check(yaml.Unmarshal([]byte(document), &value))
			<-slots
		})
	}
	wg.Wait()
}

func roundTripJSON() {
	for range 60_000 {
		var value any
		check(json.Unmarshal([]byte(document), &value))
		check(json.NewEncoder(io.Discard).Encode(value))
	}
}

func formatGo() {
	source := "package p\n" + strings.Repeat("func f(a,b int)(c []int){for i:=range a{if i%b==0{c=append(c,i*b+1)}};return}\n", 300)
	for range 50 {
		_, err := format.Source([]byte(source))
		check(err)
	}
}

func renderHTML() {
	page := template.Must(template.New("").Parse(`{{range .}}<a href="/{{.}}">{{.}}</a>{{end}}`))
	for range 8_000 {
		check(page.Execute(new(bytes.Buffer), strings.Fields(document)))
	}
}

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func getAndPut() {
	for range 30_000_000 {
		buffers.Put(buffers.Get())
	}
}

// startGoroutines starts them a hundred at a time, and they do nothing.
func startGoroutines(start func(*sync.WaitGroup)) func() {
	return func() {
		var wg sync.WaitGroup
		for range 10_000 {
			for range 100 {
				start(&wg)
			}
			wg.Wait()
		}
	}
}

var jobs = map[string]func(){
	"yaml": convertYAML, "json": roundTripJSON, "gofmt": formatGo, "html": renderHTML, "pool": getAndPut,
	"go": startGoroutines(func(wg *sync.WaitGroup) {
		wg.Add(1)
		go wg.Done()
	}),
	"wg.Go": startGoroutines(func(wg *sync.WaitGroup) { wg.Go(func() {}) }),
}

func main() {
	profile := flag.Bool("profile", false, "run the standard CPU profiler and tracer")
	flag.Parse()
	if *profile {
		check(pprof.StartCPUProfile(io.Discard))
		defer pprof.StopCPUProfile()
		check(trace.Start(io.Discard))
		defer trace.Stop()
	}
	jobs[flag.Arg(0)]()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	fmt.Println(stats.NumGC)
}
