// Package sample has a line for each kind of fact. A comment "at NAME" names its line.
package sample

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

type story struct{ Summary string }

type feed struct {
	stories []story
	term    string
}

var (
	sink any
	pool sync.Pool
)

func (f *feed) search(term string) (hits []story) {
	seen := make(map[string]bool, 8)
	var b bytes.Buffer
	text := ""
	for _, s := range f.stories {
		if strings.Contains(strings.ToLower(s.Summary), strings.ToLower(term)) { // at search
			hits = append(hits, s) // at append
		}
		seen[s.Summary] = true  // at map
		b.Write([]byte(f.term)) // at buffer
		text += s.Summary       // at string
	}
	return hits
}

func valid(s string) bool {
	return regexp.MustCompile(`^a+$`).MatchString(s) // at constant
}

func recycle(b []byte) {
	pool.Put(b) // at boxed
	func() {
		pool.Put(pool.Get()) // at unboxed
	}()
}

func sizes(n int) byte {
	var zeroed [32 << 10]byte     // at zeroed
	var huge [200 << 10]byte      // at huge
	made := make([]byte, 100<<10) // at made
	varying := make([]byte, n)    // at varying
	zeroed[n], huge[n], made[n], varying[n] = 1, 1, 1, 1
	return zeroed[0] + huge[0] + made[0] + varying[0]
}

func newStory() *story { return &story{} }

func escaping(ch chan *int) *int {
	var buf [64]byte // at printed
	fmt.Println(buf[:])
	captured := 1 // at captured
	go func() { captured++ }()
	sent := 2 // at sent
	ch <- &sent
	sink = newStory()      // at inlined
	sink = errors.New("x") // at library
	returned := 3          // at returned
	return &returned
}

func length(s string) int { return len(s) }

func report(s string) {
	fmt.Println("length", length(s)) // at result
}

func boxes(n int, s story) {
	fmt.Println(s, int64(n), n, s.Summary) // at boxes
}

func number(text []byte, names map[string]int) {
	for i := range text {
		sink = len(fmt.Sprint(i)) > 0 // at index
	}
	for name := range names {
		sink = len(strings.ToLower(name)) > 0 // at key
	}
}
