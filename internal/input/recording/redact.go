package recording

import (
	"os"
	"regexp"
	"strings"

	"gotoll/internal/core/report"
)

// Redact returns a command that is fit to attach to a bug report: without the home folder, the
// credentials in URLs, or values that are likely to be secrets. Each secret leaves report.Redacted in
// its place. It removes no more than that, as a finding's next step is made from what is left.
func Redact(command []string) []string {
	home, _ := os.UserHomeDir()
	clean := make([]string, len(command))
	for i, arg := range command {
		arg = report.WithoutHome(arg, home)
		if i > 0 && secretFlag.MatchString(command[i-1]) && !strings.HasPrefix(arg, "-") && isSecret(command[i-1], arg) {
			clean[i] = report.Redacted
			continue
		}
		clean[i] = redactWords(redactAssignments(redactMembers(redactURLs(arg))))
	}
	return clean
}

// secretWord matches the words that mark a name's value as secret. Headers have two more.
const (
	secretWord   = `secret|token|passw(?:or)?d|(?:api|secret|access|private)[-_]?key|credentials?`
	secretHeader = secretWord + `|authorization|cookie`
)

var (
	secretFlag = regexp.MustCompile(`(?i)^--?[\w.-]*(?:` + secretWord + `)$`)

	// namesSecret matches a name that is the secret's own, and aboutSecret one
	// that only describes it or counts such things.
	namesSecret = regexp.MustCompile(`(?i)(?:` + secretHeader + `)$`)
	aboutSecret = regexp.MustCompile(`(?i)(?:file|path|dir|name|type|mode|format|tokeni[sz]er?)$`)
	quantity    = regexp.MustCompile(`(?i)(?:^|[-_.])(?:max|min|num)`)

	// These match values that are no secrets, or the starts of command lines that begin with one.
	number   = regexp.MustCompile(`^\d{1,7}(?:\.\d+)?[a-zA-Z]{0,3}(?:$|[\s'",/])`)
	harmless = regexp.MustCompile(`^['"]?(?:true|false|(?:\.\.?|~)/\S*|[\w./-]+\.(?:json|ya?ml|txt|pem)|` +
		`(?:Bearer |Basic )?\$\{?[A-Z_]+\}?)(?:$|[\s'"])`)
)

// isSecret judges a value whose name holds one of the secret words. In doubt, it is one.
func isSecret(name, value string) bool {
	if value == "" || aboutSecret.MatchString(name) || harmless.MatchString(value) {
		return false
	}
	// A password may be all digits, but the 100 of --max-tokens=100 is a count.
	mayBeDigits := namesSecret.MatchString(name) && !quantity.MatchString(name)
	return mayBeDigits || !number.MatchString(value)
}

var (
	// urlUser matches the user of a URL. Without a password that is a secret over
	// HTTP, where tokens are sent so, or if it is long.
	urlUser = regexp.MustCompile(`(?i)(://)(?:[^/@\s:]*:[^/@\s]*|[^/@\s]{16,})@|(https?://)[^/@\s]+@`)
	// dsnUser matches user:password@ without a scheme, as MySQL's driver takes it.
	dsnUser = regexp.MustCompile(`^((?:--?[\w.-]+=)?)[^/@\s:]*:[^/@\s]*@`)
)

func redactURLs(arg string) string {
	arg = urlUser.ReplaceAllString(arg, "$1${2}"+report.Redacted+"@")
	if strings.Contains(arg, "@sha256:") { // an image's digest, after its name and tag
		return arg
	}
	return dsnUser.ReplaceAllString(arg, "${1}"+report.Redacted+"@")
}

// member matches a member of a JSON object, as in --body.
var member = regexp.MustCompile(`(?i)([\w-]*(?:` + secretHeader + `)[\w-]*)("\s*:\s*)"((?:[^"\\]|\\.)*)"`)

func redactMembers(arg string) string {
	return member.ReplaceAllStringFunc(arg, func(match string) string {
		m := member.FindStringSubmatch(match)
		if !isSecret(m[1], m[3]) {
			return match
		}
		return m[1] + m[2] + `"` + report.Redacted + `"`
	})
}

// assignment matches what comes before the value in name=value or a header. After :// it is a host and its port.
var assignment = regexp.MustCompile(`(?i)(://)?([\w.-]*(?:` + secretHeader + `)[\w-]*)[=:] ?`)

// redactAssignments takes a value to reach to the next &, as a secret may hold spaces.
func redactAssignments(arg string) string {
	for _, m := range assignment.FindAllStringSubmatchIndex(arg, -1) {
		isHost, name, rest := m[2] >= 0, arg[m[4]:m[5]], arg[m[1]:]
		value, _, _ := strings.Cut(rest, "&")
		if !isHost && isSecret(name, value) {
			return arg[:m[1]] + report.Redacted + redactAssignments(rest[len(value):])
		}
	}
	return arg
}

// flagAndValue matches a flag and its value inside a command line, as in --load-cmd, or curl's -u user:password.
var flagAndValue = regexp.MustCompile(`(?i)(\s(?:(--?[\w.-]*(?:` + secretWord + `))\s+|(?:-u|--user)\s+[^\s:]*:))` +
	`("[^"]*"|'[^']*'|[^\s-]\S*)`)

func redactWords(arg string) string {
	return flagAndValue.ReplaceAllStringFunc(arg, func(match string) string {
		m := flagAndValue.FindStringSubmatch(match)
		if m[2] != "" && !isSecret(m[2], m[3]) {
			return match
		}
		return m[1] + report.Redacted
	})
}
