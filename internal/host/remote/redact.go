package remote

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Quote makes words of the server's fit for a message: it hides each credential
// that the client sends, which servers and proxies echo, and cuts the rest short.
func (c *Client) Quote(text string) string {
	const searched, shown = 16 << 10, 300
	text = text[:min(len(text), searched)]
	if c.secrets != nil {
		text = c.secrets.ReplaceAllLiteralString(text, "REDACTED")
	}
	return fmt.Sprintf("%.*s", shown, text)
}

// secretsOf lists all that a request carries and that may be a credential,
// both as it is sent and as a server would decode it.
func secretsOf(u *url.URL, header http.Header) []string {
	var secrets []string
	addBasic := func(credentials string) {
		name, password, _ := strings.Cut(credentials, ":")
		secrets = append(secrets, name, password, base64.RawStdEncoding.EncodeToString([]byte(credentials)))
	}
	if u.User != nil {
		password, _ := u.User.Password()
		addBasic(u.User.Username() + ":" + password)
	}
	for name, values := range u.Query() {
		secrets = append(secrets, values...)
		if slices.Contains(values, "") { // as in ?TOKEN
			secrets = append(secrets, name)
		}
	}
	for name, values := range header {
		if name == "Host" {
			continue
		}
		// A value has parts, as in "Bearer TOKEN" or "theme=dark; session=TOKEN", which may be echoed alone.
		for _, value := range values {
			parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(` ;,="`, r) })
			if strings.HasSuffix(name, "Authorization") && len(parts) > 1 {
				decoded, err := base64.RawStdEncoding.DecodeString(parts[1])
				if err == nil && strings.EqualFold(parts[0], "Basic") {
					addBasic(string(decoded))
				}
				parts = parts[1:] // the scheme is no secret, and explains the server's words
			}
			secrets = append(secrets, parts...)
		}
	}
	return secrets
}

// patternOf returns an expression that matches any of some secrets, escaped or not, or nil if there are none.
// It matches a long one piece by piece, so that an echo that was cut short is hidden too.
func patternOf(secrets []string) *regexp.Regexp {
	const (
		pieceLength = 12
		tooShort    = 3 // to be looked for inside other words
	)
	var pieces []string
	for _, secret := range secrets {
		runes := []rune(secret)
		if len(runes) <= tooShort && alphanumeric.MatchString(secret) {
			pieces = append(pieces, `\b`+secret+`\b`)
			continue
		}
		for len(runes) > 0 {
			n := len(runes)
			if n >= 2*pieceLength {
				n = pieceLength
			}
			pieces = append(pieces, anyEscaping(runes[:n]))
			runes = runes[n:]
		}
	}
	if len(pieces) == 0 {
		return nil
	}
	pattern := regexp.MustCompile(`(?:` + strings.Join(pieces, "|") + `)+`)
	pattern.Longest()
	return pattern
}

var alphanumeric = regexp.MustCompile(`^[a-zA-Z0-9]+$`)

// anyEscaping returns an expression for some text as it is, or as a URL, JSON, Go
// or HTML would escape it. None of those changes an ASCII letter or digit.
func anyEscaping(text []rune) string {
	var pattern strings.Builder
	for _, r := range text {
		if alphanumeric.MatchString(string(r)) {
			pattern.WriteRune(r)
			continue
		}
		const escapes = `(?:%(?:25)*[[:xdigit:]]{2}){1,4}|(?:\\+u[[:xdigit:]]{4}){1,2}|&#?\w+;|\+`
		fmt.Fprintf(&pattern, `(?:\\*%s|%s)`, regexp.QuoteMeta(string(r)), escapes)
	}
	return pattern.String()
}
