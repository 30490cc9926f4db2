package main

import (
	"bytes"
	"sync"
)

var scratch = sync.Pool{New: func() any { return make([]byte, 0, 64) }}

func packed(rows []row) string {
	buf := scratch.Get().([]byte)[:0]
	for _, r := range rows {
		buf = append(buf, r.name...)
	}
	s := string(buf)
	scratch.Put(buf) // fix pool-pointer
	return s
}

func first(rows []row) string {
	buf := scratch.Get().([]byte)
	defer scratch.Put(buf)
	return string(append(buf[:0], rows[0].name...))
}

var buffers = sync.Pool{
	New: func() any {
		return new(bytes.Buffer) // fix pool-cap 65536
	},
}

func buffered(rows []row) string {
	b := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(b) // whatever happens
	b.Reset()
	b.WriteString(packed(rows))
	return b.String()
}

func release(b *bytes.Buffer) {
	buffers.Put(b)
}

var tables sync.Pool

func recycle(t *table) {
	t.rows = t.rows[:0]
	tables.Put(t) // fix pool-cap 49152
}

func tryPools(rows []row) {
	try(func() any { return []any{packed(rows), buffered(rows)} })
	try(func() any { return first(rows) })
	release(new(bytes.Buffer))
	recycle(&table{})
}
