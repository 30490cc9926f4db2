package rule

import (
	"slices"
	"strings"

	"gotoll/internal/core/model"
)

// A lever is what a well-known library offers against one of its costs.
type lever struct {
	functions string // prefixes of their names
	action    string
	editable  bool // gotoll fix may have an edit for it
}

func allocationLevers() []lever {
	return []lever{
		{"fmt.Sprint", "Use strconv for one value, + for a few strings, or fmt.Appendf into a buffer that you keep.", true},
		{"fmt.Errorf errors.New", "Return an error that was made once, in a package variable, and add detail only where it is reported.", false},
		{"strings.Split strings.Fields bytes.Split bytes.Fields", "Range over SplitSeq or FieldsSeq, or use Cut: they make no slice.", true},
		{"strconv.Append fmt.Append time.Time.Append unicode/utf8.Append encoding/binary.Append encoding/binary.bigEndian.Append encoding/binary.littleEndian.Append",
			"The call allocates because the slice that you pass is full. Make that with enough capacity, or start it from a local array.", false},
		{"strconv.Format strconv.Itoa strconv.Quote time.Time.Format", "Use the Append form of the function, into a buffer that you keep.", false},
		{"bytes.(*Buffer).String", "String copies the buffer. Build in a strings.Builder, whose String does not, or use Bytes.", false},
		{"strings.ToLower strings.ToUpper", "To compare, use strings.EqualFold, which copies nothing; otherwise convert once, where the text is stored.", false},
		{"sort.Slice", "Use slices.Sort or slices.SortFunc, which need no reflection and do not allocate.", true},
		{"regexp.MustCompile regexp.Compile regexp.Match", "Compile each pattern once, and keep it in a package variable or a map.", true},
		{"regexp.(*Regexp).Find", "Use MatchString if a yes or no will do, or the functions of strings for a fixed text.", false},
		{"strings.NewReplacer strings.(*Replacer).build", "Make the Replacer once, in a package variable: it builds its tables on first use.", true},
		{"text/template.(*Template).Parse html/template.(*Template).Parse html/template.Parse", "Parse the template once, at start, and only execute it here.", false},
		{"text/template.(*Template).Funcs html/template.(*Template).Funcs", "Funcs copies its whole map. Give a template its functions once, at start, and pass what varies as data.", false},
		{"sync.(*Pool).pinSlow", "Each pool makes a part for every P again after each GC cycle. Share a few long-lived pools in place of many.", false},
		{"reflect.Value.MapKeys", "Iterate with MapRange, and read each key into one Value with SetIterKey.", false},
		{"math/big.", "Keep a few big values and pass them as receivers: z.Add(x, y) reuses z's memory. Make constants once.", false},
		{"time.LoadLocation", "Load the location once, and keep it.", false},
		{"time.After time.NewTimer", "Keep one time.Timer, and Reset it.", false},
		{"io.ReadAll", "Read from the stream as you go, or into a bytes.Buffer that you keep and Reset.", false},
		{"io.Copy", "Use io.CopyBuffer with a buffer that you keep: io.Copy makes 32 KiB for each call.", false},
		{"bufio.NewReader bufio.NewWriter", "Keep the bufio value, or pool it, and Reset it for each stream.", false},
		{"bufio.(*Scanner).Text", "Use Scanner.Bytes, which copies nothing, unless the text must outlive the next Scan.", false},
		{"compress/flate.New compress/gzip.New compress/zlib.New github.com/klauspost/compress/zstd.New",
			"Keep the compressor in a sync.Pool, and Reset it for each stream: a new one takes up to a megabyte.", false},
		{"encoding/json.(*decodeState).objectInterface encoding/json.(*decodeState).arrayInterface encoding/json.(*decodeState).valueInterface",
			"Decode into a struct with only the fields that you need: any and map[string]any allocate for every key and value.", false},
		{"encoding/json.mapEncoder", "Encode a struct in place of a map, whose keys are copied and sorted on each call.", false},
		{"encoding/json.Marshal", "Encode straight to the writer with json.NewEncoder, which spares Marshal's copy of the result.", false},
		{"encoding/binary.Write encoding/binary.Read", "Use binary.BigEndian's or LittleEndian's own methods on a buffer that you keep.", false},
		{"encoding/csv.(*Reader).Read", "Set the Reader's ReuseRecord, and read one record at a time.", false},
		{"google.golang.org/protobuf/proto.Marshal", "Use MarshalOptions.MarshalAppend with a buffer that you keep.", false},
		{"net/http.(*Request).WithContext context.WithValue", "Each call makes a copy or a wrapper: gather the values in one struct, and attach that once.", false},
		{"net/url.(*URL).Query", "Query parses the whole text on each call: call it once, and keep the Values.", false},
		{"net/http/httputil.(*ReverseProxy).copyBuffer", "Set the ReverseProxy's BufferPool.", false},
		{"net/http.(*Transport).dialConn", "Share one http.Client, read each body to its end, and raise MaxIdleConnsPerHost, so that connections are reused.", false},
		{"strings.(*Builder).Grow bytes.(*Buffer).Grow", "This is the result's one allocation. Ask for no more than it needs, or append to a buffer that the caller keeps.", false},
		{"bytes.(*Buffer).grow strings.(*Builder).Write", "If the buffer is yours, Grow it to the usual size first, or keep it in a sync.Pool and Reset it.", true},
	}
}

// goroutineLevers are for a library's own go statements.
func goroutineLevers() []lever {
	return []lever{
		{"google.golang.org/grpc.(*Server).serveStreams", "Pass grpc.NumStreamWorkers(n) to grpc.NewServer, so that long-lived workers keep their stacks.", false},
		{"net/http.(*Server).Serve", "net/http starts a goroutine for each connection: have clients keep theirs alive, and set the Server's IdleTimeout and ReadHeaderTimeout.", false},
		{"net/http.(*Transport).dialConn", "Each connection holds two goroutines: share one http.Client, and read and close every response's body.", false},
		{"database/sql.(*Rows).initContextClose database/sql.(*DB).beginDC", "Close every sql.Rows, and end every transaction.", false},
		{"context.(*cancelCtx).propagateCancel", "Call each context's cancel function.", false},
	}
}

// pull returns the lever of the first of some levers that has a function on a stack.
func pull(levers []lever, stack model.Stack) (lever, bool) {
	i := slices.IndexFunc(levers, func(l lever) bool { return under(strings.Fields(l.functions)...)(stack) })
	if i < 0 {
		return lever{}, false
	}
	return levers[i], true
}
