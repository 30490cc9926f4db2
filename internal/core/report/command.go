package report

import (
	"regexp"
	"strings"
)

var plainWord = regexp.MustCompile(`^(?:~/)?[\w@%+=:,./-]+$`)

// CommandLine returns a recorded command as a shell takes it.
func CommandLine(command []string) string {
	words := make([]string, len(command))
	for i, word := range command {
		if words[i] = word; !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
