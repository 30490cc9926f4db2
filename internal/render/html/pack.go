package html

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"

	"gotoll/internal/core/metric"
	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
	"gotoll/internal/core/unit"
	"gotoll/internal/render/layout"
)

// pack returns the data of a picture as gzipped JSON in base64, for unpack in dom.js. types.d.ts describes it.
func pack(picture layout.Block) (string, error) {
	var data any
	switch p := picture.(type) {
	case layout.Timelines:
		data = packTimelines(p)
	case layout.Flames:
		data = packFlames(p)
	}
	var packed bytes.Buffer
	zw := gzip.NewWriter(&packed)
	err := errors.Join(json.NewEncoder(zw).Encode(data), zw.Close())
	return base64.RawURLEncoding.EncodeToString(packed.Bytes()), err
}

// An object is one of JSON.
type object = map[string]any

// numbers prints values to some significant digits, and those that are not finite as null.
func numbers(values []float64, digits int) json.RawMessage {
	list := []byte{'['}
	for i, v := range values {
		if i > 0 {
			list = append(list, ',')
		}
		if math.IsNaN(v) || math.IsInf(v, 0) {
			list = append(list, "null"...)
		} else {
			list = strconv.AppendFloat(list, v, 'g', digits, 64)
		}
	}
	return append(list, ']')
}

func packTimelines(t layout.Timelines) object {
	var charts []object
	for _, c := range t.Charts {
		var series []object
		for i, s := range c.Key {
			series = append(series, object{
				"label": s.Label, "colour": s.Colour, "shape": s.Shape, "values": numbers(c.Lines[i], 5),
			})
		}
		charts = append(charts, object{
			"title": c.Title, "unit": c.Unit, "basis": c.Basis, "mark": unit.Mark(c.Basis),
			"at": numbers(c.At, 11), "series": series,
		})
	}
	cycles := make([]model.Cycle, len(t.Cycles))
	for i, c := range t.Cycles {
		c.Scan, c.Memory, c.Roots = nil, nil, nil // the page does not show them
		cycles[i] = c
	}
	return object{
		"charts": charts, "cycles": cycles, "lanes": append([]model.Lanes{}, t.Lanes...),
		"wholeMiB": t.WholeMiB, "partial": t.Partial,
	}
}

// packFlames lists each frame once, and each tree as columns that refer to the frames by index.
func packFlames(f layout.Flames) object {
	var trees []object
	var frames []object
	indexOf := map[model.Frame]int{}
	for _, t := range f.Trees {
		var frame, depth []int
		var value []float64
		var colour []string
		for _, c := range t.Calls {
			if _, seen := indexOf[c.Frame]; !seen {
				indexOf[c.Frame] = len(frames)
				frames = append(frames, object{"name": shortened(c.Function), "file": shortened(c.File), "line": c.Line})
			}
			frame = append(frame, indexOf[c.Frame])
			depth = append(depth, c.Depth)
			value = append(value, c.Value)
			colour = append(colour, callColour(c))
		}
		trees = append(trees, object{
			"title": t.Title, "unit": t.Unit, "mark": unit.Mark(t.Basis), "least": t.Least,
			"frame": frame, "depth": depth, "value": numbers(value, 9), "colour": colour,
		})
	}
	return object{"frames": frames, "trees": trees}
}

// shortened makes a name fit to show. That of a generic function can run to kilobytes.
func shortened(name string) string { return layout.Clean(fmt.Sprintf("%.300s", name)) }

func callColour(c report.Call) string {
	switch {
	case c.Yours:
		return "yours"
	case c.Part == metric.ProbeCPU:
		return "probes"
	}
	return cmp.Or(layout.Colour(c.Part), "library")
}
