package lab

import (
	"gotoll/internal/core/metric"
	"gotoll/internal/core/report"
)

func poolReuse(Settings, *target) plan {
	const (
		serial, on4Ps, on8Ps  = "pool.made_serial", "pool.made_concurrent_4", "pool.made_concurrent_8"
		holding, printing     = "pool.made_holding", "pool.made_printing"
		afterOne, afterTwoGCs = "pool.made_after_one_gc", "pool.made_after_two_gcs"
	)
	var plain, probed []variant
	for _, c := range []struct {
		row
		arg string
		env []string
	}{
		{count(serial, "used in turn").was("1"), "serial", nil},
		{count(on4Ps, "used concurrently on 4 Ps").was("4"), "concurrent", words("GOMAXPROCS=4")},
		{count(on8Ps, "used concurrently on 8 Ps").was("5-7"), "concurrent", words("GOMAXPROCS=8")},
		{count(holding, "each held over a sleep of 100 ms").was("1,024"), "sleep", nil},
		{count(printing, "each held over a print to a pipe").was("884-980"), "print", nil},
		// On one P, as another's private slot is out of reach.
		{count(afterOne, "1,024 pooled, then one GC"), "one-gc", words(oneP)},
		{count(afterTwoGCs, "1,024 pooled, then two GCs"), "two-gcs", words(oneP)},
	} {
		v := variant{name: c.meaning, args: words(c.arg), env: append(c.env, gcOff)}
		v.yields = []yield{c.from("made")}
		plain = append(plain, v)
		probed = append(probed, variant{
			name: "where Gets were served from", args: v.args, env: v.env,
			buildMode: buildMode{probed: true}, once: true, explain: explainGets(c.meaning),
		})
	}
	return plan{
		variants: append(plain, probed...),
		claims: []claim{
			{"Uses in turn share one object", countOf(serial), equal(1)},
			{"Brief concurrent uses make at most one for each P: 5-7 on 8", countOf(on8Ps), atMost(8)},
			{"Uses that sleep while holding one each make their own", countOf(holding), equal(1024)},
			{"So do most that print while holding one: 884-980", countOf(printing), atLeast(513)},
		},
		advice: []advice{
			say("Put objects back before blocking: the pool then makes %s, not %s.", on8Ps, holding),
			say("A pool is no cache: of 1,024 objects, one GC discarded %s and two discarded %s.",
				afterOne, afterTwoGCs),
		},
	}
}

// explainGets takes the counts of the program's own pool, and not those of fmt's.
func explainGets(variant string) func(readings, *report.Subject, *report.LabResult) {
	return func(_ readings, s *report.Subject, result *report.LabResult) {
		for _, site := range s.SitesOf(report.PoolSite) {
			if site.Name != "main.pool" {
				continue
			}
			gets := report.PoolGets{Variant: variant, Values: report.Values{}}
			for _, name := range []metric.Name{
				metric.PoolPrivate, metric.PoolShared, metric.PoolStolen, metric.PoolVictim, metric.PoolMisses,
			} {
				gets.Values[name] = site.Values[name]
			}
			result.Gets = append(result.Gets, gets)
		}
	}
}
