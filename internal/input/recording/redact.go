package recording

import (
	"os"
	"regexp"
	"strings"
)

// secretName matches the words that mark a name's value as secret.
const secretName = `secret|token|passw(?:or)?d|api[-_]?key|credentials?`

var (
	urlCredentials = regexp.MustCompile(`(://|^)[^/@\s:]*:[^/@\s]*@|(://)[^/@\s]+@`)
	secretValue    = regexp.MustCompile(`(?i)((?:` + secretName + `|authorization|cookie)[\w-]*[=:] ?)[^&]+`)
	secretMember   = regexp.MustCompile(`(?i)((?:` + secretName + `|authorization|cookie)[\w-]*"\s*:\s*)"(?:[^"\\]|\\.)*"`)                      // of JSON, as in --body
	secretWord     = regexp.MustCompile(`(?i)(\s(?:--?[\w.-]*(?:` + secretName + `)\s+|(?:-u|--user)\s+[^\s:]*:))(?:"[^"]*"|'[^']*'|[^\s-]\S*)`) // of a command line, as in --load-cmd
	secretFlag     = regexp.MustCompile(`(?i)^--?[\w.-]*(?:` + secretName + `)$`)
)

// Redact returns a command fit to attach to a bug report: without the home
// folder, credentials in URLs, or values that their names mark as secret.
func Redact(command []string) []string {
	home, _ := os.UserHomeDir()
	var homePath *regexp.Regexp
	if len(home) > 1 {
		homePath = regexp.MustCompile(`(^|[=\s,:])` + regexp.QuoteMeta(home) + `($|[/\\])`)
	}
	clean := make([]string, len(command))
	for i, arg := range command {
		if homePath != nil {
			arg = homePath.ReplaceAllString(arg, "$1~$2")
		}
		arg = urlCredentials.ReplaceAllString(arg, "$1$2")
		arg = secretMember.ReplaceAllString(arg, `${1}"REDACTED"`)
		arg = secretValue.ReplaceAllString(arg, "${1}REDACTED")
		arg = secretWord.ReplaceAllString(arg, "${1}REDACTED")
		if i > 0 && secretFlag.MatchString(command[i-1]) && !strings.HasPrefix(arg, "-") {
			arg = "REDACTED"
		}
		clean[i] = arg
	}
	return clean
}
