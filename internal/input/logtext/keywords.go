package logtext

import (
	"bytes"
	"encoding/binary"
)

// A keywordSet finds any of some words in one pass.
//
// Wherever a word stands, its first or its second byte is at an even offset.
// So it is enough to hash the three bytes at each even offset, and to compare
// words only where the hash is that of a word's first or second three bytes.
// A word that starts with a rare trio is therefore the cheaper.
type keywordSet struct {
	hashes  [1 << 16]uint8 // 1 for a hash that some word has
	byFirst [256][]string
}

func newKeywordSet(words []string) *keywordSet {
	w := new(keywordSet)
	for _, word := range words {
		w.byFirst[word[0]] = append(w.byFirst[word[0]], word)
		first := binary.LittleEndian.Uint32([]byte(word + " "))
		w.hashes[hash(first)] = 1
		if len(word) > 3 {
			w.hashes[hash(first>>8)] = 1
			continue
		}
		// A word of three has no second trio: take those that end with its first two bytes.
		for before := range uint32(256) {
			w.hashes[hash(first<<8|before)] = 1
		}
	}
	return w
}

// hash mixes the low three bytes of x.
func hash(x uint32) uint32 { return x * 0x3779b100 >> 16 }

// appendHits appends where the first word of each line starts.
func (w *keywordSet) appendHits(hits []int, text []byte) []int {
	for at := 0; ; {
		i := w.index(text[at:])
		if i < 0 {
			return hits
		}
		hits = append(hits, at+i)
		end := bytes.IndexByte(text[at+i:], '\n')
		if end < 0 {
			return hits
		}
		at += i + end + 1
	}
}

// index returns where the first word starts, or -1.
func (w *keywordSet) index(text []byte) int {
	for at := 0; at < len(text); at += 2 {
		at += w.skipMisses(text[at:])
		for i := max(at-1, 0); i <= min(at+1, len(text)-1); i++ {
			for _, word := range w.byFirst[text[i]] {
				if len(text)-i >= len(word) && text[i+1] == word[1] && string(text[i:i+len(word)]) == word {
					return i
				}
			}
		}
	}
	return -1
}

// skipMisses returns an even number of bytes before which no trio has a word's hash.
func (w *keywordSet) skipMisses(text []byte) int {
	trio := func(b []byte) uint32 { return hash(binary.LittleEndian.Uint32(b)) }
	rest, h := text, &w.hashes
	// Eight trios to a branch, as this loop sees nearly every byte of a large log.
	for len(rest) > 18 && h[trio(rest)]|h[trio(rest[2:])]|h[trio(rest[4:])]|h[trio(rest[6:])]|
		h[trio(rest[8:])]|h[trio(rest[10:])]|h[trio(rest[12:])]|h[trio(rest[14:])] == 0 {
		rest = rest[16:]
	}
	for len(rest) > 4 && h[trio(rest)] == 0 {
		rest = rest[2:]
	}
	return len(text) - len(rest)
}
