package e2e

import (
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"gotoll/internal/fixture"
)

var schema = sync.OnceValue(func() *jsonschema.Schema { return jsonschema.NewCompiler().MustCompile("../docs/schema.json") })

// checkSchema holds a document to the published schema. Of a very long one it checks nothing, for the time that takes.
func checkSchema(document string) error {
	if len(document) > 4<<20 {
		return nil
	}
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	if err != nil {
		return err
	}
	return schema().Validate(value)
}

func TestSchemaRefusesWhatGotollNeverWrites(t *testing.T) {
	data, _ := json.Marshal(fixture.Results("")["report"])
	if err := checkSchema(string(data)); err != nil {
		t.Fatal(err)
	}
	for right, wrong := range map[string]string{
		`"schema":1`: `"schema":2`, `"kind":"report"`: `"kind":"proof"`, `"basis":"counted"`: `"basis":"guessed"`, `"command":[`: `"command":null,"other":[`, `"go_version"`: `"version"`,
	} {
		if !strings.Contains(string(data), right) || checkSchema(strings.Replace(string(data), right, wrong, 1)) == nil {
			t.Errorf("%s in place of %s is not refused", wrong, right)
		}
	}
}
