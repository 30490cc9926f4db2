package recording

import (
	"slices"
	"strings"
	"testing"

	"gotoll/internal/core/report"
)

// In these tables | separates arguments.

func TestSecretsAreRedacted(t *testing.T) {
	for command, want := range map[string]string{
		"-token|abc":                        "-token|REDACTED",
		"--secret-key|abc":                  "--secret-key|REDACTED",
		"-api-key=abc":                      "-api-key=REDACTED",
		"--password=1234":                   "--password=REDACTED",
		"--admin-password=1234":             "--admin-password=REDACTED",
		"--password=two words":              "--password=REDACTED",
		"--tokens=abc,def":                  "--tokens=REDACTED",
		"AWS_SECRET_ACCESS_KEY=/k3+x":       "AWS_SECRET_ACCESS_KEY=REDACTED",
		"--header|Authorization: Bearer a":  "--header|Authorization: REDACTED",
		"-db=postgres://u:p@db/x":           "-db=postgres://REDACTED@db/x",
		"-db=u:p@tcp(db)/x":                 "-db=REDACTED@tcp(db)/x",
		"https://abc@example.com/x":         "https://REDACTED@example.com/x",
		":80/?max_tokens=5&token=a&x=1":     ":80/?max_tokens=5&token=REDACTED&x=1",
		"./load --max-tokens=5 --secret=ab": "./load --max-tokens=5 --secret=REDACTED",

		`{"user":"me","password": "a\"b","accessToken":"c","max_tokens":5}`: `{"user":"me","password": "REDACTED","accessToken":"REDACTED","max_tokens":5}`,
		`sudo -u me curl -u me:pw --token 'a b' --tokens 5 localhost`:       `sudo -u me curl -u me:REDACTED --token REDACTED --tokens 5 localhost`,
	} {
		got := Redact(strings.Split(command, "|"))
		if strings.Join(got, "|") != want || !report.IsRedacted(got) {
			t.Errorf("%s\ngot  %s\nwant %s", command, strings.Join(got, "|"), want)
		}
	}
}

func TestACommandWithoutSecretsCanBeRestored(t *testing.T) {
	const home = "/home/$me"
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for _, command := range []string{
		"--max-tokens=100", "--max-token|100", "--token-ttl=30s", "--password-length=12", "--tokenizer=bpe", "--use-cookies=false",
		"--token-file=/run/secrets/app", "--credentials|./creds", "--credentials=keys/dev.json", `{"token_type":"word"}`,
		"--load|http://token-service:8080/x?max_tokens=5", "ssh://git@example.com/x", "pkg@v1", "app:v1@sha256:ab12",
		`--load-cmd|hey -H "Authorization: Bearer $TOKEN" localhost`,
		home + "/app|-C|" + home + "|-data=" + home + "/in," + home + "/out|" + home + "g",
		"--separator=~|~|a~b",
	} {
		args := strings.Split(command, "|")
		redacted := Redact(args)
		if strings.Contains(strings.Join(redacted, "/"), home+"/") {
			t.Errorf("%q names the home folder", redacted)
		}
		if got, whole := report.WithHome(redacted, home); !whole || !slices.Equal(got, args) {
			t.Errorf("%q is restored as %q", args, got)
		}
	}
}
