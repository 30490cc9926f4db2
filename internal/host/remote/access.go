package remote

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"os"
	"strings"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Access is what a server may ask of its clients. Of several ways to authorize,
// the first of Headers, TokenFile, User, Token and the URL's user is sent.
type Access struct {
	Headers       []string // each "Name: value"
	TokenFile     string   // holds a bearer token
	User          string   // "name:password", for basic authentication
	Token         string   // a bearer token
	CA, Cert, Key string   // PEM files
}

// Flags declares the flags that fill in a. Their values are checked only by
// NewClient, as a flag's own error would repeat the value.
func (a *Access) Flags(flags *flag.FlagSet) {
	flags.Func("header", "add a `'Name: value'` to each request; repeatable", func(header string) error {
		a.Headers = append(a.Headers, header)
		return nil
	})
	flags.StringVar(&a.TokenFile, "token-file", "", "send the bearer token in `FILE`")
	flags.StringVar(&a.User, "user", "", "use basic authentication as `NAME:PASSWORD`")
	flags.StringVar(&a.CA, "ca", "", "use TLS, and trust only the authorities in this PEM `FILE`")
	flags.StringVar(&a.CA, "ca-file", "", "") // an older name, which is listed nowhere
	flags.StringVar(&a.Cert, "cert", "", "use TLS, and show the client's certificate in this PEM `FILE`")
	flags.StringVar(&a.Key, "key", "", "the PEM `FILE` with the key of --cert")
}

// NamesCertificate reports whether the user gave a file that only TLS has a use for.
func (a Access) NamesCertificate() bool { return a.CA != "" || a.Cert != "" }

func (a Access) header() (http.Header, error) {
	header := http.Header{}
	for i, line := range a.Headers {
		name, value, ok := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if !ok || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("--header number %d is not of the form 'Name: value'", i+1)
		}
		header.Add(name, value)
	}
	authorization, err := a.authorization()
	if err != nil {
		return nil, err
	}
	if !httpguts.ValidHeaderFieldValue(authorization) {
		return nil, errors.New("the token cannot be sent in a header; keep it on one line")
	}
	if authorization != "" && header.Get("Authorization") == "" {
		header.Set("Authorization", authorization)
	}
	return header, nil
}

// authorization returns the value for the header of that name, or "" if no credential was given.
func (a Access) authorization() (string, error) {
	switch {
	case a.TokenFile != "":
		token, err := readText(a.TokenFile)
		if err != nil {
			return "", fmt.Errorf("--token-file: %w", err)
		}
		return "Bearer " + strings.TrimSpace(string(token)), nil
	case a.User != "" && !strings.Contains(a.User, ":"):
		return "", errors.New("--user takes NAME:PASSWORD")
	case a.User != "":
		return "Basic " + base64.StdEncoding.EncodeToString([]byte(a.User)), nil
	case a.Token != "":
		return "Bearer " + a.Token, nil
	}
	return "", nil
}

func (a Access) tls() (*tls.Config, error) {
	config := new(tls.Config)
	if a.CA != "" {
		authorities, err := readText(a.CA)
		if err != nil {
			return nil, fmt.Errorf("--ca: %w", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(authorities) {
			return nil, fmt.Errorf("--ca %s holds no certificate in PEM form; "+
				"give the file that begins -----BEGIN CERTIFICATE-----", a.CA)
		}
	}
	if a.Cert != "" || a.Key != "" {
		pair, err := tls.LoadX509KeyPair(a.Cert, a.Key)
		if err != nil {
			return nil, fmt.Errorf("--cert and --key must name a client's certificate and its key, in PEM form: %w", err)
		}
		config.Certificates = []tls.Certificate{pair}
	}
	return config, nil
}

// readText returns a file as UTF-8, though a Windows editor or shell saved it with a byte order mark.
func readText(path string) ([]byte, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	return data, err
}
