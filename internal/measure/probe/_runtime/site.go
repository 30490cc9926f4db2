package runtime

// The counters of a go site. nosite.go stands in when the goroutine probe does not fit.

import (
	"internal/runtime/atomic"
	"unsafe"
)

// A tollSiteCache remembers a P's tallies for the sites that it ran lately.
type tollSiteCache [32]struct {
	key   uint64 // window<<32 | site
	tally uintptr
}

func tollSlot(site tollRef) uint32 { return uint32(site) * 0x9e3779b9 >> 27 }

// tollSiteCounts returns the current P's tally for a site, or nil.
func tollSiteCounts(site tollRef) *tollSiteTally {
	pp := getg().m.p.ptr()
	if pp == nil {
		return nil
	}
	slot, key := &pp.tollSites[tollSlot(site)], toll.window<<32|uint64(site)
	if slot.key != key {
		return tollFindSiteCounts(pp, key)
	}
	return (*tollSiteTally)(unsafe.Pointer(slot.tally))
}

//go:noinline
func tollFindSiteCounts(pp *p, key uint64) *tollSiteTally {
	e := tollTally(tollRef(key), key>>32, uint64(pp.id), unsafe.Sizeof(tollSiteTally{}))
	if e == nil {
		return nil
	}
	slot := &pp.tollSites[tollSlot(tollRef(key))]
	slot.key, slot.tally = key, uintptr(e.value())
	return (*tollSiteTally)(e.value())
}

func tollSiteOf(gp *g) tollRef { return gp.tollSite }

// tollResized notes that a goroutine's stack has changed by some bytes.
func tollResized(gp *g, bytes int64) {
	if gp.tollSite != 0 {
		tollAdjust(gp.tollSite, 0, bytes, tollSiteCounts(gp.tollSite))
	}
}

func tollSiteAt(site tollRef) *tollSite { return (*tollSite)(tollAt(site).value()) }

// tollAdjust changes the goroutines and stack bytes that a site holds, and
// notes new peaks in t unless it is nil.
func tollAdjust(site tollRef, goroutines, bytes int64, t *tollSiteTally) {
	s := tollSiteAt(site)
	if s.system != 0 {
		return
	}
	delta := goroutines<<tollGaugeShift + bytes/1024
	ofSite, ofProcess := atomic.Xadd64(&s.gauge, delta), atomic.Xadd64(&toll.gauge, delta)
	if t != nil {
		t.site.raise(ofSite)
		t.process.raise(ofProcess)
	}
}

func (p *tollPeak) raise(gauge uint64) {
	goroutines := gauge >> tollGaugeShift
	p.goroutines = max(p.goroutines, goroutines)
	p.bytes = max(p.bytes, gauge%(1<<tollGaugeShift)*1024+goroutines*toll.goroutineSize)
}
