package diff

import (
	"maps"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

// Sum returns one subject for the work of several.
func Sum(subjects []*report.Subject) *report.Subject { return Mean(subjects, 1) }

// Mean is Sum for subjects that come from some runs of the same work. It gives the totals of one run.
func Mean(subjects []*report.Subject, runs int) *report.Subject {
	type key struct {
		kind            report.SiteKind
		name, at, owner string
	}
	sum, sites := &report.Subject{Metrics: metric.Set{}}, map[key]*report.Site{}
	for _, s := range subjects {
		sum.Metrics.Merge(s.Metrics)
		for _, site := range s.Sites {
			k := key{site.Kind, site.Name, site.At.Position(), site.Owner().Position()}
			if site.Kind == report.FunctionSite { // its hottest line differs from run to run
				k.at, k.owner = "", ""
			}
			if sites[k] == nil {
				sites[k] = &report.Site{
					Kind: site.Kind, Name: site.Name, At: site.At, Yours: site.Yours,
					Values: report.Values{}, Basis: maps.Clone(site.Basis),
				}
				sum.Sites = append(sum.Sites, sites[k])
			}
			if site.At.Source != "" {
				sites[k].At = site.At
			}
			for name, v := range site.Values {
				if name.Adds() {
					sites[k].Add(name, v/float64(runs), site.Basis[name])
				} else {
					sites[k].Add(name, max(v-sites[k].Values[name], 0), site.Basis[name])
				}
			}
		}
	}
	for name, v := range sum.Metrics {
		if name.Adds() {
			v.Value /= float64(runs)
			sum.Metrics[name] = v
		}
	}
	return sum
}
