package words

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strconv"
	"testing"
	"time"
)

var many = func() (words []string) {
	for i := range 3000 {
		words = append(words, strconv.Itoa(i))
	}
	return words
}()

func TestRepeat(t *testing.T) {
	fmt.Println(`{"jsonrpc": "noise from the program"}`)
	if got := Repeat("ab", 2); got != "abab" {
		t.Errorf("Repeat gives %q", got)
	}
}

func BenchmarkRepeat(b *testing.B) {
	fmt.Println(`{"jsonrpc": "noise from the program"}`)
	for b.Loop() {
		Repeat("word", 300)
	}
}

func BenchmarkWidth(b *testing.B) {
	words := slices.Clone(many) // which the timer includes
	for range b.N {
		Width(words)
	}
}

// Its bytes depend on where the source is.
func BenchmarkCaller(b *testing.B) {
	for b.Loop() {
		_, file, _, _ := runtime.Caller(0)
		dir, _ := os.Getwd()
		Kept = file + dir
	}
}

var isReady bool

func BenchmarkSlowStart(b *testing.B) {
	for range b.N {
		time.Sleep(20 * time.Millisecond)
	}
	isReady = true
}

func BenchmarkAfterIt(b *testing.B) {
	if !isReady {
		b.Fatal("it relies on the benchmark before it")
	}
	for range b.N {
		Kept = new([5]int)
	}
}

func BenchmarkCount(b *testing.B) {
	for _, n := range []int{5, len(many)} {
		b.Run(fmt.Sprint(n, " words"), func(b *testing.B) {
			for b.Loop() {
				Count(many[:n])
			}
		})
	}
}
