package main

import (
	"errors"
	"fmt"
)

var errCount = errors.New("wrong count")

func checkNames(names []string, want int) error {
	if len(names) != want {
		return fmt.Errorf("%w: %#v", errCount, names)
	}
	return nil
}

func enrol(names ...string) error { return checkNames(names, 1) }

func checkMagic(r row) error {
	var magic [4]byte // fix cold-escape
	n := copy(magic[:], r.name)
	if magic[0] != 'A' {
		return fmt.Errorf("bad magic %q", magic[:n])
	}
	return nil
}

var shared = map[string]string{}

func share(s string) string {
	if known, ok := shared[s]; ok {
		return known
	}
	shared[s] = s
	return s
}

func largest(rows []row) *row {
	for _, r := range rows { // fix cold-escape
		if r.size > 100 {
			return &r
		}
	}
	return nil
}

func (r *row) trim() { r.size = max(r.size, 0) }

var postponed []func() int

func sizeOrLater(r row) int { // fix cold-escape
	r.trim()
	if r.size > 0 {
		return r.size
	}
	postponed = append(postponed, func() int { r.size--; return r.size })
	return r.size
}

func init() {
	for _, r := range []row{{"", 0}, {"Ab", 1}, {"c,d", 300}} {
		fmt.Println(enrol(), checkMagic(r), largest([]row{r}), sizeOrLater(r))
		fmt.Println(enrol(r.name, "b"))          // fix cold-escape
		fmt.Println(len(share(r.name + r.name))) // fix cold-escape
	}
	fmt.Println(postponed[0](), postponed[0]())
}
