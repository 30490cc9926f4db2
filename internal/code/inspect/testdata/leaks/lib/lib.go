package lib

import (
	"fmt"
	"io"
	"strings"
)

var (
	last    []string
	numbers = map[string]int{}
)

func Check(values ...string) error { return validate(Same(values)) }

func Same(values []string) []string { return values }

func validate(values []string) error {
	if len(values) != 2 {
		return fmt.Errorf("want two values, got %q", values) // mark count
	}
	if strings.Join(values, "") == "" {
		return io.EOF
	}
	return nil
}

func CheckAndKeep(values ...string) error {
	if err := validate(values); err != nil {
		return err
	}
	last = values // mark kept
	return nil
}

func Describe(values []string) error {
	if len(values) == 1 {
		return nil
	}
	return newError(values) // mark helper
}

func newError(values []string) error { return fmt.Errorf("bad %v", values) }

func Number(name string) int {
	if n, ok := numbers[name]; ok {
		return n
	}
	numbers[name] = len(numbers) // mark miss
	return len(numbers) - 1
}

func Fill(r io.Reader, buf []byte) {
	io.ReadFull(r, buf) // mark reader
}

func Each(values []string) error {
	switch {
	case len(values) == 0:
		return nil
	case values[0] == "":
		return fmt.Errorf("empty in %v", values) // mark each
	}
	return Each(values[1:])
}
