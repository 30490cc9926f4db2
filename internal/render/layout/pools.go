package layout

import (
	"fmt"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
)

// busyPool is the number of calls from which pools are notable.
const busyPool = 200

// A poolSource is where a Get can be served from.
type poolSource struct {
	name    metric.Name
	label   string // the runtime's word, and the name of a colour
	meaning string
}

// poolSources has the cheapest first, and a miss last.
var poolSources = []poolSource{
	{metric.PoolPrivate, "private", "own slot"}, {metric.PoolShared, "shared", "own list"},
	{metric.PoolStolen, "stolen", "stolen"},
	{metric.PoolVictim, "victim", "victim cache"}, {metric.PoolMisses, "missed", "made"},
}

// pools lists each sync.Pool, with how well it served.
func (s subject) pools() []Block {
	switch {
	case len(s.SitesOf(report.PoolSite)) > 0:
	case s.Metrics.Has(metric.PoolGets):
		return []Block{Absent{"No sync.Pool was used."}}
	default:
		return []Block{
			Absent{"This input does not show a pool's Gets. `gotoll run` and `gotoll test` on a package count them."},
		}
	}
	sites := s.notable(report.PoolSite, func(pool *report.Site) bool {
		return pool.Values[metric.PoolGets]+pool.Values[metric.PoolPuts] >= busyPool
	})
	return tabulate(sites, s.depth.rows(topRows), func(pool *report.Site) row {
		name := s.poolCell(pool)
		missesMuch := pool.Values[metric.PoolMisses] > pool.Values[metric.PoolGets]/10
		if s.depth != brief || pool == sites[0] && missesMuch {
			name.Details = s.poolDetails(pool)
		}
		of := s.entries(pool)
		return row{
			words("pool", name), of("gets", metric.PoolGets), picture("served from", nil, servedFrom(pool.Values)),
			of("misses", metric.PoolMisses), of("puts", metric.PoolPuts), of("dropped", metric.PoolDropped),
			of("largest", metric.PoolItemMax),
		}
	}).titled("Pools").counted().keyed().blocks()
}

// poolCell names a pool by its variable, or else by its place.
func (s subject) poolCell(pool *report.Site) Cell {
	c := s.placeCell(pool)
	if pool.Name != "" {
		c.Text, c.Note = s.depth.short(pool.Name), c.Text
	}
	return c
}

// poolDetails says who missed, and unless room is short, where Gets were served from and how large the items were.
func (s subject) poolDetails(pool *report.Site) []string {
	missed := phrase("missed at %s", list(few(s.depth, pool.Misses, 2), func(c report.Caller) string {
		return s.times(s.depth.place(c.At, c.Yours), c.Count)
	}))
	if s.depth == brief {
		return nonEmpty(missed)
	}
	hits := poolSources[:len(poolSources)-1]
	served := list(hits, func(source poolSource) string {
		return phrase("%s "+source.label, s.siteFigure(pool, source.name))
	})
	sizes := list(pool.ItemSizes, func(item report.ItemSize) string { return s.times(size(item.UpTo), item.Count) })
	return nonEmpty(missed, phrase("served: %s", served), phrase("items up to %s", sizes))
}

func (s subject) poolGist() string {
	pools, gets := s.SitesOf(report.PoolSite), s.Metrics.Of(metric.PoolGets)
	if len(pools) == 0 || gets < busyPool {
		return ""
	}
	worst := pools[0]
	return fmt.Sprintf("%s of Gets miss; most in %s: %s of %s", unit.Percent(s.Metrics.Of(metric.PoolMisses)/gets),
		s.poolCell(worst).Text, unit.Count(worst.Values[metric.PoolMisses]), unit.Count(worst.Values[metric.PoolGets]))
}

// servedFrom draws where a pool's Gets were served from.
func servedFrom(values report.Values) (c Cell) {
	var gets float64
	for _, source := range poolSources {
		gets += values[source.name]
	}
	for _, source := range poolSources {
		if n := values[source.name]; n > 0 {
			c.Bar = append(c.Bar, Segment{
				Label: source.label, Value: unit.Count(n), Colour: source.label, Width: n / gets,
			})
		}
	}
	return c
}
