package wording

import (
	"cmp"
	"slices"
	"strings"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/unit"
)

// Noticeable is the share of the CPU under which a row is left out.
const Noticeable = 0.005

// A BillRow is a heading of the bill, with the parts that it sums.
type BillRow struct {
	Label string
	Parts []metric.Name
}

// BillRows returns every heading of the bill.
func BillRows() []BillRow {
	return []BillRow{
		{"allocation", []metric.Name{metric.TollAlloc}},
		{"collection", []metric.Name{metric.TollGCMark, metric.TollGCAssist, metric.TollGCIdle, metric.TollGCSweep, metric.TollWriteBarrier}},
		{"stacks", []metric.Name{metric.TollStack}},
		{"pools", []metric.Name{metric.TollPool}},
		{"scheduler", []metric.Name{metric.TollScheduler}},
		{"other", []metric.Name{metric.TollOther}},
	}
}

// A BillShare is a row of the bill as a share of the CPU.
type BillShare struct {
	BillRow
	Share float64
	Basis metric.Basis
}

// Shares returns the rows that cost anything, dearest first.
func Shares(cpu float64, seconds func(metric.Name) (float64, metric.Basis)) []BillShare {
	var shares []BillShare
	for _, row := range BillRows() {
		s := BillShare{BillRow: row}
		for _, part := range row.Parts {
			value, basis := seconds(part)
			s.Share, s.Basis = s.Share+value/cpu, metric.Weaker(s.Basis, basis)
		}
		if s.Share > 0 {
			shares = append(shares, s)
		}
	}
	slices.SortStableFunc(shares, func(a, b BillShare) int { return cmp.Compare(b.Share, a.Share) })
	return shares
}

// CollectionParts lists the shares of those parts that are the collector's.
func CollectionParts(m metric.Set, parts []metric.Name, all bool) string {
	labels := map[metric.Name]string{
		metric.TollGCMark: "marking", metric.TollGCAssist: "assists", metric.TollGCIdle: "on idle cores",
		metric.TollGCSweep: "sweeping", metric.TollWriteBarrier: "barriers",
	}
	var words []string
	for _, part := range parts {
		if share := m.Of(part) / m.Of(metric.ProcessCPU); labels[part] != "" && (share >= Noticeable || all) {
			words = append(words, labels[part]+" "+unit.Percent(share))
		}
	}
	return strings.Join(words, ", ")
}
