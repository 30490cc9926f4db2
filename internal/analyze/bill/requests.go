package bill

import (
	"cmp"
	"maps"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// requests are some bands, the fastest first.
type requests []model.Band

// addRequests gives the subject, and a site for each route, the percentiles and the tail of their requests.
func (b *biller) addRequests(p places) {
	if b.Load != nil {
		b.subject.Targets = b.Load.Targets
	}
	if len(b.Bands) == 0 {
		return
	}
	all := requests(slices.SortedStableFunc(slices.Values(b.Bands), func(a, b model.Band) int { return cmp.Compare(a.From, b.From) }))
	s := b.newSplitter(p)
	loaded := loadedOf(b.Capture, all)
	if b.subject.Delayed == report.Requests {
		maps.Copy(b.subject.Metrics, loaded.metrics())
		b.subject.Tail = s.tail(loaded)
	}

	type key struct {
		name string
		port int
	}
	routes := map[key]requests{}
	for _, band := range all {
		k := key{name: band.Route}
		if len(loaded) < len(all) && band.Port != b.Load.Port {
			k.port = band.Port
		}
		routes[k] = append(routes[k], band)
	}
	byName := func(a, b key) int { return cmp.Or(cmp.Compare(a.name, b.name), a.port-b.port) }
	for i, k := range slices.SortedFunc(maps.Keys(routes), byName) {
		route := routes[k]
		handler := s.handlerOf(route)
		site := b.site(report.RouteSite, handler, model.Stack{handler}, int64(i))
		site.Name, site.Port, site.Tail = k.name, k.port, s.tail(route)
		for name, v := range route.metrics() {
			site.Add(name, v.Value, v.Basis)
		}
		for _, band := range route {
			site.Add(metric.RequestCPU, float64(band.CPU)/1e9, metric.Counted)
			if band.AllocBytes > 0 {
				site.Add(metric.AllocBytes, float64(band.AllocBytes), metric.Sampled)
				site.Add(metric.AllocObjects, float64(band.AllocObjects), metric.Sampled)
			}
		}
	}
}

// loadedOf returns those of some requests that came on the port of a capture's load, or all if none is known to.
// The others may be calls that the process made to itself on their behalf.
func loadedOf(c *model.Capture, all requests) requests {
	loaded := slices.DeleteFunc(slices.Clone(all), func(b model.Band) bool { return c.Load == nil || b.Port != c.Load.Port })
	if len(loaded) == 0 {
		return all
	}
	return loaded
}

func (r requests) count() (n int64) {
	for _, band := range r {
		n += band.Requests()
	}
	return n
}

func (r requests) metrics() metric.Set {
	m, n := metric.Set{}, r.count()
	m.Count(metric.RequestCount, n)
	m.Nanos(metric.RequestP50, r.timeOf((n+1)/2))
	m.Nanos(metric.RequestP99, r.timeOf((n*99+99)/100))
	m.Nanos(metric.RequestMax, slices.MaxFunc(r, func(a, b model.Band) int { return cmp.Compare(a.Max, b.Max) }).Max)
	return m
}

// tiers returns the bands in groups that cover the same times.
func (r requests) tiers() (tiers []requests) {
	for start, end := 0, 1; start < len(r); end++ {
		if end == len(r) || r[end].From != r[start].From {
			tiers, start = append(tiers, r[start:end]), end
		}
	}
	return tiers
}

// timeOf returns the ns that the request of a rank took at least. The fastest has rank 1.
func (r requests) timeOf(rank int64) int64 {
	for _, tier := range r.tiers() {
		n := len(tier[0].Counts)
		for i := range n {
			for _, band := range tier {
				if i < len(band.Counts) {
					rank -= band.Counts[i]
				}
			}
			if rank <= 0 {
				return tier[0].From + tier[0].Width/int64(n)*int64(i)
			}
		}
	}
	return r[len(r)-1].From
}

// A portion is a band of which a share of the requests is meant.
type portion struct {
	model.Band
	share float64
}

// between returns the requests that have a rank above one and up to another.
func (r requests) between(low, high int64) (portions []portion) {
	var below int64
	for _, tier := range r.tiers() {
		n := tier.count()
		if taken := min(high, below+n) - max(low, below); taken > 0 {
			for _, band := range tier {
				portions = append(portions, portion{band, float64(taken) / float64(n)})
			}
		}
		below += n
	}
	return portions
}

func (s *splitter) tail(r requests) *report.Tail {
	n := r.count()
	slowest, low := (n+99)/100, n*45/100
	high := max(n*55/100, low+1)
	everyWork := s.workIn(r.between(0, n))
	return &report.Tail{
		Requests: slowest, Over: float64(r.timeOf(n-slowest+1)) / 1e9,
		Split:  s.split(r.between(n-slowest, n), float64(slowest), everyWork),
		Median: s.split(r.between(low, high), float64(high-low), everyWork),
	}
}

// handlerOf returns the line of the user's at which a route's requests spend most time, or zero.
func (s *splitter) handlerOf(r requests) model.Frame {
	var lines vote[model.Frame]
	for _, band := range r {
		for _, step := range band.Steps {
			if line := s.step(step).line(); line.Yours {
				lines.add(line, float64(step.Nanos))
			}
		}
	}
	return lines.top
}
