package fleet

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/workflow/fleet/promtest"
)

const mib = 1 << 20

// modelledCores is the GC's cores, by the price of a cycle, for the usual made-up instance.
const modelledCores = 5 * (0.5e-3 + 50e-9*100*mib/128 + 2e-6*50)

var (
	live    = flag.Bool("live", false, "also have Prometheus scrape real processes")
	servers = flag.String("prometheus", "", "test with these executables, listed as in PATH; by default with any that is on PATH")
)

// eachPrometheus runs a test with each server. Only one that was named has to be there.
func eachPrometheus(t *testing.T, test func(*testing.T, promtest.Prometheus)) {
	for _, path := range filepath.SplitList(cmp.Or(*servers, "prometheus")) {
		p, err := promtest.Find(path)
		if err != nil && *servers == "" {
			t.Skip(err)
		} else if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(path), func(t *testing.T) { test(t, p) })
	}
}

func startPrometheus(t *testing.T, p promtest.Prometheus, dir, config string, flags ...string) string {
	t.Helper()
	url, stop, err := p.Start(dir, config, flags...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(stop)
	return url
}

func optionsFor(url string) Options {
	return Options{URL: url, By: []string{"job"}, Window: time.Hour, Timeout: time.Minute}
}

func named(t *testing.T, f *report.Fleet, name string) *report.Service {
	t.Helper()
	i := slices.IndexFunc(f.Services, func(s *report.Service) bool { return s.Name == name })
	if i < 0 {
		t.Fatalf("there is no service %q", name)
	}
	return f.Services[i]
}

func expect(t *testing.T, s *report.Service, name metric.Name, want, tolerance float64, basis metric.Basis) {
	t.Helper()
	if got := s.Metrics[name]; !(math.Abs(got.Value-want) <= tolerance*want) || got.Basis != basis {
		t.Errorf("%s: %s is %+v; want %.4g within %v%%, %s", s.Name, name, got, want, 100*tolerance, basis)
	}
}

func expectNote(t *testing.T, f *report.Fleet, service, words string) {
	t.Helper()
	if !slices.ContainsFunc(f.Caveats, func(c string) bool { return strings.Contains(c, service) && strings.Contains(c, words) }) {
		t.Errorf("no caveat says %q of %s in %q", words, service, f.Caveats)
	}
}

// startService returns the address of a new process.
func startService(t *testing.T, executable, gogc string, args ...string) string {
	t.Helper()
	cmd := exec.Command(executable, args...)
	cmd.Env = []string{"GOGC=" + gogc, optIn}
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		in.Close()
		cmd.Wait()
	})
	address, err := bufio.NewReader(out).ReadString('\n')
	if err != nil {
		t.Fatal(err)
	}
	return strings.TrimSpace(address)
}

func TestScrapedProcesses(t *testing.T) {
	if !*live {
		t.Skip("pass -live")
	}
	executable := filepath.Join(t.TempDir(), "service")
	build := exec.Command("go", "build", "-C", "testdata/service", "-buildvcs=false", "-o", executable, ".")
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	eachPrometheus(t, func(t *testing.T, p promtest.Prometheus) { checkScraped(t, p, executable) })
}

func checkScraped(t *testing.T, p promtest.Prometheus, executable string) {
	dir := t.TempDir()
	busy := startService(t, executable, "100", "-live=32", "-rate=100") + "," + startService(t, executable, "100", "-live=32", "-rate=100")
	calm := startService(t, executable, "400", "-live=4", "-rate=20", "-goroutines=1000")
	config := "global: {scrape_interval: 200ms, scrape_timeout: 200ms}\nscrape_configs:\n"
	for _, job := range [][3]string{
		{"busy", "/default", busy}, {"busy-all", "/all", busy}, {"busy-otel", "/otel", busy}, {"calm", "/default", calm},
	} {
		config += fmt.Sprintf("- {job_name: %s, metrics_path: %s, static_configs: [{targets: [%s]}]}\n", job[0], job[1], job[2])
	}
	// Old versions of client_golang lack the settings.
	config += fmt.Sprintf("- {job_name: calm-old, metrics_path: /default, static_configs: [{targets: [%s]}], "+
		"metric_relabel_configs: [{source_labels: [__name__], regex: 'go_gc_go.*', action: drop}]}\n", calm)
	o := optionsFor(startPrometheus(t, p, dir, config, "--scrape.discovery-reload-interval=100ms"))
	o.Window = 5 * time.Second

	// A loaded machine misses scrapes, so wait for a window without gaps.
	var f *report.Fleet
	whole := func() bool {
		return f != nil && len(f.Services) == 5 && named(t, f, "busy").Instances == 2 &&
			named(t, f, "busy-all").Instances == 2 && named(t, f, "busy-otel").Instances == 2 &&
			!strings.Contains(strings.Join(f.Caveats, ""), "window")
	}
	for began := time.Now(); !whole(); f, _ = Rank(t.Context(), o) {
		time.Sleep(500 * time.Millisecond)
		if time.Since(began) > 2*time.Minute {
			t.Fatalf("no whole window was scraped: %+v", f)
		}
	}

	plain, all, otel := named(t, f, "busy"), named(t, f, "busy-all"), named(t, f, "busy-otel")
	expect(t, otel, metric.AllocRate, 200*mib, 0.4, metric.Counted)
	expect(t, otel, metric.GCLive, 52*mib, 0.45, metric.Modelled)
	for _, name := range []metric.Name{metric.GCCycles, metric.GCCPU, metric.StackBytes, metric.GoroutineAlive} {
		if otel.Metrics.Of(name) <= 0 || otel.Metrics[name].Basis == metric.Modelled {
			t.Errorf("from OpenTelemetry, %s is %+v", name, otel.Metrics[name])
		}
	}
	expect(t, plain, metric.AllocRate, 200*mib, 0.4, metric.Counted)
	// 32 MiB are held, and on a loaded machine a cycle marks up to as much garbage.
	expect(t, plain, metric.GCLive, 52*mib, 0.45, metric.Modelled)
	expect(t, all, metric.GCLive, 52*mib, 0.45, metric.Sampled)
	expect(t, named(t, f, "calm"), metric.GoroutineAlive, 1000, 0.05, metric.Sampled)
	if got := plain.Metrics[metric.GCCores]; got.Basis != metric.Modelled || got.Value <= 0 || all.Metrics.Of(metric.GCCores) <= 0 {
		t.Errorf("GC cores are %+v from the default series, and %+v from all", got, all.Metrics[metric.GCCores])
	}
	if last := f.Services[3:]; !strings.HasPrefix(last[0].Name, "calm") || !strings.HasPrefix(last[1].Name, "calm") {
		t.Errorf("the cheapest are %s and %s", last[0].Name, last[1].Name)
	}
	for _, s := range []*report.Service{plain, all, otel} {
		if s.Current.GOGC != "100" || s.Inferred || s.Recommended.Metrics.Of(metric.GCCoresSaved) <= 0 {
			t.Errorf("%s: from %+v to %+v; want a saving", s.Name, s.Current, s.Recommended)
		}
	}
	if now, old := named(t, f, "calm"), named(t, f, "calm-old"); now.Current.GOGC != "400" || !old.Inferred || old.Current.GOGC == "100" {
		t.Errorf("GOGC=400 is read as %+v, and inferred as %+v", now.Current, old.Current)
	}
	t.Logf("GC cores: %.3f modelled, %.3f counted", plain.Metrics.Of(metric.GCCores), all.Metrics.Of(metric.GCCores))
}

func TestBackfilledServices(t *testing.T) { eachPrometheus(t, checkBackfilled) }

func checkBackfilled(t *testing.T, p promtest.Prometheus) {
	const awkward = `a"} or vector(1) # \ ,'` + "\n"
	var series []promtest.Series
	add := func(job string, n int, in promtest.Instance) {
		for i := range n {
			in.Labels = fmt.Sprintf(`job=%q,instance="%s-%d",team="red"`, job, fmt.Sprint(len(series)), i)
			series = append(series, in.Series()...)
		}
	}
	usual := promtest.Instance{Live: 100, Allocation: 500, Cores: 2, Goroutines: 50}
	with := func(change func(*promtest.Instance)) promtest.Instance {
		in := usual
		change(&in)
		return in
	}
	timed := with(func(in *promtest.Instance) { in.GCCores = 0.5 })
	add("counted", 10, timed)
	add("modelled", 3, usual)
	add("mixed", 1, timed)
	add("mixed", 3, usual)
	add("restarting", 2, with(func(in *promtest.Instance) { in.Lifetime = 600 }))
	add("young", 2, with(func(in *promtest.Instance) { in.From = 50 * time.Minute }))
	add("idle", 1, with(func(in *promtest.Instance) { in.GCCores = 0.001 }))
	add("throttled", 1, with(func(in *promtest.Instance) { in.GCCores = 5 }))
	add("broken", 1, with(func(in *promtest.Instance) { in.Allocation = math.NaN() }))
	add(awkward, 1, usual)
	// Backfilled samples carry timestamps, so nothing marks the old instances as gone.
	add("replaced", 10, with(func(in *promtest.Instance) { in.GCCores, in.Limit, in.Until = 0.1, 120, 58*time.Minute }))
	add("replaced", 10, with(func(in *promtest.Instance) { in.GCCores, in.Limit, in.From = 0.1, 2048, 58*time.Minute }))
	add("canary", 1, with(func(in *promtest.Instance) { in.GCCores, in.Limit = 0.1, 120 }))
	add("canary", 3, with(func(in *promtest.Instance) { in.GCCores = 0.1 }))
	for name, value := range map[string]func(float64) float64{
		"go_memory_allocated_bytes_total": func(s float64) float64 { return 500 * mib * (86400 + s) },
		"go_memory_allocations_total":     func(s float64) float64 { return 500 * mib / 128 * (86400 + s) },
		"go_memory_gc_goal_bytes":         func(float64) float64 { return 200 * mib },
		"go_config_gogc_percent":          func(float64) float64 { return 100 },
	} {
		// One instance of the service "modelled" exports through both libraries.
		for _, job := range []string{"otel", "modelled"} {
			series = append(series, promtest.Series{Name: name, Labels: `job="` + job + `",instance="a"`, Value: value})
		}
	}
	series = append(series, promtest.Series{Name: "process_cpu_seconds_total", Labels: `job="counted",instance="python"`, Value: func(s float64) float64 { return 9 * s }})

	dir, end := t.TempDir(), time.Date(2026, 1, 1, 1, 30, 0, 0, time.UTC)
	if err := promtest.Backfill(dir, series, end, time.Hour, 15*time.Second); err != nil {
		t.Fatal(err)
	}
	o := optionsFor(startPrometheus(t, p, dir, "", "--query.max-samples=100000") + "/query")
	if _, err := Rank(t.Context(), o); err == nil || !strings.Contains(err.Error(), "--at") {
		t.Errorf("with only old data: %v", err)
	}
	o.At = end
	f, err := Rank(t.Context(), o)
	if err != nil {
		t.Fatal(err)
	}

	counted := f.Services[0]
	expect(t, counted, metric.GCCores, 5, 0.01, metric.Counted)
	expect(t, counted, metric.ProcessCores, 20, 0.01, metric.Counted) // without the other language's
	expect(t, counted, metric.AllocRate, 5000*mib, 0.01, metric.Counted)
	expect(t, counted, metric.StackBytes, 50*8192, 0, metric.Sampled)
	// Marking goes with 1/GOGC, and from 600 a doubling saves under 3% of 2 cores.
	if r := counted.Recommended; counted.Instances != 10 || r.GOGC != "600" || math.Abs(r.Metrics.Of(metric.GCCoresSaved)-5*5.0/6) > 0.1 {
		t.Errorf("%d instances, and %+v", counted.Instances, r)
	}
	expect(t, named(t, f, "modelled"), metric.GCCores, 3*modelledCores, 0.01, metric.Modelled)
	expect(t, named(t, f, "modelled"), metric.GCLive, 100*mib, 0.01, metric.Modelled)
	expect(t, named(t, f, "mixed"), metric.GCCores, 2, 0.01, metric.Modelled)
	expect(t, named(t, f, "restarting"), metric.AllocRate, 1000*mib, 0.01, metric.Counted)
	expect(t, named(t, f, "young"), metric.AllocRate, 1000*mib, 0.03, metric.Sampled)
	expect(t, named(t, f, "throttled"), metric.GCCores, 1, 0.01, metric.Modelled)
	expect(t, named(t, f, "otel"), metric.GCCores, modelledCores, 0.01, metric.Modelled)
	expectNote(t, f, "modelled", "those with client_golang")
	replaced := named(t, f, "replaced")
	expect(t, replaced, metric.AllocRate, 5000*mib, 0.01, metric.Counted)
	if replaced.Instances != 10 || replaced.Current == nil || replaced.Current.GOMEMLIMIT != "2GiB" {
		t.Errorf("after a rollout there are %d instances, with %+v", replaced.Instances, replaced.Current)
	}
	expectNote(t, f, "canary", "differ in GOMEMLIMIT")
	if canary := named(t, f, "canary"); canary.Current != nil || canary.Recommended != nil {
		t.Errorf("one instance's limit gives %+v and %+v", canary.Current, canary.Recommended)
	}
	expectNote(t, f, "young", "part of the window")
	expectNote(t, f, "broken", "NaN")
	if idle := named(t, f, "idle"); !idle.Recommended.Same(*idle.Current) {
		t.Errorf("an idle GC is told to take %+v", idle.Recommended)
	}
	if broken := named(t, f, "broken"); broken.Metrics.Has(metric.AllocRate) || broken.Recommended != nil || !broken.Metrics.Has(metric.GoroutineAlive) {
		t.Errorf("NaN gives %+v", broken)
	}

	o.By, o.Selector = []string{"team", "zone"}, []Matcher{{"job", "=", awkward}}
	if f, err = Rank(t.Context(), o); err != nil || len(f.Services) != 1 || f.Services[0].Name != "red/(no zone)" || f.Services[0].Instances != 1 {
		t.Errorf("selecting an awkward value gives %+v, %v", f, err)
	}
}
