package lab

import (
	"fmt"
	"math"
	"slices"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// A bufferMode is one of the program's variants, with the sizes to try it at.
type bufferMode struct {
	name, meaning string
	sizes         []int
}

// metric names a figure, such as buffer.io_pool_4k.
func (m bufferMode) metric(reading string, size int) metric.Name {
	if size < kib {
		return metric.Name(fmt.Sprintf("buffer.%s_%s_%d", m.name, reading, size))
	}
	return metric.Name(fmt.Sprintf("buffer.%s_%s_%dk", m.name, reading, size/kib))
}

// poolWinsFrom returns the smallest size from which the pool is surely faster, or NaN if there is none.
func (m bufferMode) poolWinsFrom(f *figures) float64 {
	from := math.NaN()
	for _, size := range slices.Backward(m.sizes) {
		if f.estimate(m.metric("saved", size)).low <= 0 {
			break
		}
		from = float64(size)
	}
	return from
}

func stackVsPool(Settings, *target) plan {
	withIO := bufferMode{"io", "with I/O", []int{4 * kib, 8 * kib, 16 * kib, 32 * kib}}
	bare := bufferMode{"bare", "without I/O", []int{256, 512, kib, 2 * kib, 4 * kib, 8 * kib, 16 * kib, 32 * kib}}
	published := map[metric.Name]string{}
	for i, ns := range [][2]float64{{3804, 3833}, {3980, 4110}, {4138, 4408}, {4407, 4957}} {
		for reading, value := range map[string]float64{"pool": ns[0], "stack": ns[1], "saved": ns[1] - ns[0]} {
			published[withIO.metric(reading, withIO.sizes[i])] = unit.Precise(value/1e9, metric.Seconds)
		}
	}

	var p plan
	for _, m := range []bufferMode{withIO, bare} {
		for _, bytes := range m.sizes {
			v := variant{
				name: unit.Bytes(float64(bytes)) + " " + m.meaning,
				args: words("-size", fmt.Sprint(bytes), m.name), env: words(oneP),
			}
			add := func(reading, meaning string, inOverview bool) {
				name := m.metric(reading, bytes)
				r := seconds(name, v.name+": "+meaning).was(published[name]).detailIf(!inOverview)
				v.yields = append(v.yields, r.from(reading))
			}
			claimed := m.name == withIO.name && (bytes == 4*kib || bytes == 32*kib)
			add("stack", "from the stack", claimed)
			add("pool", "from the pool", claimed)
			add("saved", "the pool saves", bytes >= 4*kib)
			p.variants = append(p.variants, v)
		}
		winsFrom := size(metric.Name("buffer."+m.name+"_pool_wins_from"), m.meaning+": of these sizes, the pool wins from")
		p.derived = append(p.derived, derived{winsFrom, metric.Sampled, m.poolWinsFrom})
	}
	saving := func(size int) quantity { return fraction(withIO.metric("saved", size), withIO.metric("stack", size)) }
	p.claims = []claim{
		{"With I/O, a pool saves next to nothing on buffers of 4 KiB: 0.8%", saving(4 * kib), atMost(0.05)},
		{"On buffers of 32 KiB it saves 11%", saving(32 * kib), atLeast(0.05)},
	}
	p.advice = []advice{
		func(f *figures) string {
			from := bare.poolWinsFrom(f)
			if math.IsNaN(from) {
				return "Leave buffers of up to 32 KiB on the stack: a pool is not surely faster."
			}
			return fmt.Sprintf("In a hot path, pool buffers from %s up: zeroing them costs more.", unit.Bytes(from))
		},
		func(f *figures) string {
			return fmt.Sprintf("Beside a read and a write, the pool saves %s at 4 KiB and %s at 32 KiB.",
				unit.Percent(saving(4*kib).measure(f).mid), unit.Percent(saving(32*kib).measure(f).mid))
		},
	}
	return p
}
