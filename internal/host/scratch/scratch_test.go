package scratch

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestTempNamesTheVariableThatChoseItsFolder(t *testing.T) {
	t.Setenv("GOTMPDIR", filepath.Join(t.TempDir(), "missing"))
	if _, err := Temp(); err == nil || !strings.HasSuffix(err.Error(), "set GOTMPDIR") {
		t.Errorf("the error is %v", err)
	}
}
