package agent

import "testing"

func TestRecounted(t *testing.T) {
	const a, b = "--- a/a.go\n+++ b/a.go\n", "--- a/b.go\n+++ b/b.go\n"
	for written, want := range map[string]string{
		a + "@@ -5,1 +5,1 @@ func f() {\n x\n-y\n+z\n+w":        a + "@@ -5,2 +5,3 @@\n x\n-y\n+z\n+w\n",
		a + "@@\n x\n\n-y\n":                                    a + "@@ -2,3 +2,2 @@\n x\n\n-y\n",
		a + "@@ -1 +1 @@\n-x\n+y\n\n" + b + "@@ -7 +7 @@\n-z\n": a + "@@ -1,1 +1,1 @@\n-x\n+y\n\n" + b + "@@ -7,1 +7,0 @@\n-z\n",
		a + "@@ -1,9 +1,9 @@\r\n-x\r\n\\ No newline\r\n+y\r\n":  a + "@@ -1,1 +1,1 @@\r\n-x\r\n\\ No newline\r\n+y\r\n",
		a + "@@ -1,1 +1,0 @@\n-x\n-- \n2.50\n":                  a + "@@ -1,1 +1,0 @@\n-x\n-- \n2.50\n",
	} {
		if got := recounted(written); got != want {
			t.Errorf("%q gives %q, want %q", written, got, want)
		}
	}
}
