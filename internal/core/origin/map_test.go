package origin

import "testing"

func TestStandardFilesUnderAnotherGOROOT(t *testing.T) {
	m := New(Workspace{Dir: "/home/dev/app"}, Binary{RuntimeFile: "/old/go/src/runtime/proc.go", MainFile: "/home/dev/app/main.go"})
	if f := m.Frame("reflect.unsafe_New", "/new/go/src/runtime/malloc.go", 1); f.File != "runtime/malloc.go" || !f.InRuntime() {
		t.Errorf("got %+v, want a frame of the runtime's", f)
	}
}
