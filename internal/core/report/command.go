package report

import (
	"regexp"
	"slices"
	"strings"
)

// Redacted stands in a recorded command for a secret that was removed.
const Redacted = "REDACTED"

// IsRedacted reports whether a secret was removed from a recorded command.
func IsRedacted(command []string) bool {
	return slices.ContainsFunc(command, func(word string) bool { return strings.Contains(word, Redacted) })
}

// beforePath matches what can precede a path inside an argument.
const beforePath = `(^|[=\s,:])`

var (
	homeMark    = regexp.MustCompile(beforePath + `~($|[/\\])`)
	loneTilde   = regexp.MustCompile(beforePath + `~$`)
	quotedTilde = regexp.MustCompile(beforePath + `\\~$`)
)

// WithoutHome spells the home folder in an argument as ~, so that a recording
// does not name its user. A ~ that was there already, and starts no path, becomes \~.
func WithoutHome(word, home string) string {
	word = loneTilde.ReplaceAllString(word, `$1\~`)
	if len(home) <= 1 {
		return word
	}
	return regexp.MustCompile(beforePath+regexp.QuoteMeta(home)+`($|[/\\])`).ReplaceAllString(word, "$1~$2")
}

// WithHome undoes WithoutHome for a whole command. It reports false if that takes a home folder, and home is "".
func WithHome(command []string, home string) (restored []string, whole bool) {
	if home == "" && slices.ContainsFunc(command, homeMark.MatchString) {
		return command, false
	}
	for _, word := range command {
		word = homeMark.ReplaceAllString(word, "${1}"+strings.ReplaceAll(home, "$", "$$")+"${2}")
		restored = append(restored, quotedTilde.ReplaceAllString(word, "$1~"))
	}
	return restored, true
}

// plainWord matches an argument that needs no quotes. A shell expands its leading ~/ to the home folder.
var plainWord = regexp.MustCompile(`^(?:~/)?[\w@%+=:,./-]+$`)

// CommandLine returns a command as a POSIX shell takes it.
func CommandLine(command []string) string {
	words := slices.Clone(command)
	for i, word := range words {
		if !plainWord.MatchString(word) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
