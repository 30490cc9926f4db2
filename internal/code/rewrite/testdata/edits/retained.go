package main

import "strings"

type backlog struct{ jobs []*[64]byte }

func (b *backlog) add() { b.jobs = append(b.jobs, new([64]byte)) }

func (b *backlog) pop() *[64]byte {
	n := len(b.jobs)
	job := b.jobs[n-1]
	b.jobs = b.jobs[:n-1] // fix clear-tail
	return job
}

func (b *backlog) reset() {
	b.jobs = b.jobs[:0] // fix clear-tail
}

func titles(documents []string) (all []string) {
	for _, document := range documents {
		title, _, _ := strings.Cut(document, "\n")
		all = append(all, title) // fix clone-piece
	}
	return all
}
