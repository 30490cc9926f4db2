package report

import (
	"encoding/json"
	"flag"
	"os"
	"path"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/invopop/jsonschema"

	"gotoll/internal/core/metric"
)

var update = flag.Bool("update", false, "rewrite docs/schema.json")

const published = "docs/schema.json"

// schemaOfTypes describes every kind of document. Its descriptions are the types' comments.
func schemaOfTypes(t *testing.T) []byte {
	enums := map[reflect.Type][]any{
		reflect.TypeFor[metric.Unit]():  {metric.Seconds, metric.Bytes, metric.Count, metric.Ratio, metric.PerSecond},
		reflect.TypeFor[metric.Basis](): {metric.Counted, metric.Sampled, metric.Modelled},
	}
	r := jsonschema.Reflector{
		Anonymous: true, AllowAdditionalProperties: true,
		Namer: func(t reflect.Type) string {
			if t.Name() == "" {
				return ""
			}
			return path.Base(t.PkgPath()) + "." + t.Name()
		},
		Mapper: func(t reflect.Type) *jsonschema.Schema {
			if enums[t] == nil {
				return nil
			}
			return &jsonschema.Schema{Type: "string", Enum: enums[t]}
		},
	}
	for _, dir := range []string{"internal/core/report", "internal/core/model", "internal/core/metric"} {
		if err := r.AddGoComments("gotoll", dir); err != nil {
			t.Fatal(err)
		}
	}
	for name, comment := range r.CommentMap {
		r.CommentMap[name] = strings.Join(strings.Fields(comment), " ")
	}
	root := &jsonschema.Schema{
		Version: jsonschema.Version, Title: "gotoll's JSON", Definitions: jsonschema.Definitions{},
		Description: "Later releases may add fields, and never remove one or change its type.",
	}
	for _, document := range []struct {
		kind  string
		value any
	}{{"report", Report{}}, {"proof", Proof{}}, {"fixes", Fixes{}}, {"tuning", Tuning{}}, {"lab", Lab{}}, {"fleet", Fleet{}}} {
		s := r.Reflect(document.value)
		header := s.Definitions[path.Base(s.Ref)].Properties
		header.Value("schema").Const, header.Value("kind").Const = Schema, document.kind
		for name, definition := range s.Definitions {
			if root.Definitions[name] == nil {
				root.Definitions[name] = definition
			}
		}
		root.OneOf = append(root.OneOf, &jsonschema.Schema{Ref: s.Ref})
	}
	text, err := json.MarshalIndent(root, "", " ")
	if err != nil {
		t.Fatal(err)
	}
	return append(text, '\n')
}

// broken lists the promises of an old schema that a new one does not make.
func broken(at string, old, now any) (list []string) {
	switch old := old.(type) {
	case map[string]any:
		now, _ := now.(map[string]any)
		for key, value := range old {
			if _, prose := value.(string); !prose || key != "description" {
				list = append(list, broken(at+"/"+key, value, now[key])...)
			}
		}
	case []any:
		now, _ := now.([]any)
		for _, value := range old {
			if !slices.ContainsFunc(now, func(other any) bool { return reflect.DeepEqual(value, other) }) {
				list = append(list, at)
			}
		}
	default:
		if old != now {
			list = append(list, at)
		}
	}
	return list
}

func TestSchemaIsCurrentAndOnlyGrows(t *testing.T) {
	t.Chdir("../../..")
	want := schemaOfTypes(t)
	got, _ := os.ReadFile(published)
	var old, now any
	json.Unmarshal(got, &old)
	json.Unmarshal(want, &now)
	if list := broken("#", old, now); old != nil && len(list) > 0 {
		t.Fatalf("scripts may rely on what the types no longer give:\n%s", strings.Join(list, "\n"))
	}
	if *update {
		os.WriteFile(published, want, 0o644)
	} else if diff := cmp.Diff(string(got), string(want)); diff != "" {
		t.Errorf("%s is out of date; run this test with -update:\n%s", published, diff)
	}
}
