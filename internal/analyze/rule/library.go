package rule

import (
	"strings"

	"gotoll/internal/core/model"
	"gotoll/internal/core/report"
)

// inLibrary returns the remedy that a well-known library offers against a cost in some of its functions.
// Those are given by the starts of their names, with spaces between.
func inLibrary(id report.RemedyID, functions, advice string, edits ...report.Edit) remedy[model.Stack] {
	prefixes := strings.Fields(functions)
	return remedy[model.Stack]{
		id: id, when: "The cost is in `" + strings.Join(prefixes, "…`, `") + "…`.",
		applies: under(prefixes...), advice: advice, edits: edits,
	}
}

// unlessKept marks a remedy that saves nothing where the result of the call is kept.
func unlessKept(r remedy[model.Stack]) remedy[model.Stack] {
	r.needsDeath = true
	return r
}

// libraryAllocationRemedies are for a library's own allocations.
func libraryAllocationRemedies() remedies[model.Stack] {
	return remedies[model.Stack]{
		inLibrary("use-strconv", "fmt.Sprint",
			"Use strconv for one value, + for a few strings, or fmt.Appendf into a buffer that you keep.",
			report.EditStrconv, report.EditModernize),
		inLibrary("reuse-error", "fmt.Errorf errors.New",
			"Return an error that was made once, in a package variable, and add detail only where it is reported."),
		unlessKept(inLibrary("split-without-slice", "strings.Split strings.Fields bytes.Split bytes.Fields",
			"Range over SplitSeq or FieldsSeq, or use Cut: they make no slice.",
			report.EditModernize)),
		inLibrary("size-append-target",
			"strconv.Append fmt.Append time.Time.Append unicode/utf8.Append encoding/binary.Append "+
				"encoding/binary.bigEndian.Append encoding/binary.littleEndian.Append",
			"The call allocates because the slice that you pass is full. Make that with enough capacity, or start it "+
				"from a local array."),
		unlessKept(inLibrary("use-append-form", "strconv.Format strconv.Itoa strconv.Quote time.Time.Format "+
			"encoding/hex.EncodeToString encoding/base64.(*Encoding).EncodeToString net/netip.Addr.String",
			"Use the Append form of the function, into a buffer that you keep.", report.EditAppendForm)),
		unlessKept(inLibrary("write-pieces", "strings.Join strings.Repeat bytes.Join bytes.Repeat",
			"Write the pieces to where the result goes, or append them to a buffer that you keep.", report.EditHoist)),
		inLibrary("use-sum-function", "crypto/sha256.New crypto/sha512.New crypto/sha1.New crypto/md5.New crypto/hmac.New",
			"Use the package's Sum function for one slice, or keep the hash and Reset it."),
		inLibrary("copy-on-change", "slices.Clone maps.Clone bytes.Clone",
			"Copy only when something is about to be changed, or into memory that you keep."),
		inLibrary("give-scanner-buffer", "bufio.(*Scanner).Scan",
			"Each Scanner makes a buffer, and doubles it for long lines. Pass one that you keep to Scanner.Buffer."),
		unlessKept(inLibrary("read-slice", "bufio.(*Reader).ReadString bufio.(*Reader).ReadBytes",
			"Use ReadSlice or a Scanner's Bytes, which copy nothing, and are valid until the next read.")),
		unlessKept(inLibrary("read-into-buffer", "os.ReadFile",
			"Open the file, and read it into a bytes.Buffer that you keep and Reset.")),
		inLibrary("set-in-place", "reflect.New reflect.Value.Interface reflect.(*MapIter).Key reflect.(*MapIter).Value",
			"Reuse one Value, with SetZero, SetIterKey or SetIterValue, and read it with Int, String or reflect.TypeAssert."),
		inLibrary("use-builder-string", "bytes.(*Buffer).String",
			"String copies the buffer. Build in a strings.Builder, whose String does not, or use Bytes."),
		inLibrary("fold-case", "strings.ToLower strings.ToUpper",
			"To compare, use strings.EqualFold, which copies nothing; otherwise convert once, where the text is "+
				"stored."),
		inLibrary("use-slices-sort", "sort.Slice",
			"Use slices.Sort or slices.SortFunc, which need no reflection and do not allocate.",
			report.EditModernize),
		inLibrary("compile-once", "regexp.MustCompile regexp.Compile regexp.Match",
			"Compile each pattern once, and keep it in a package variable or a map.",
			report.EditHoist),
		inLibrary("match-only", "regexp.(*Regexp).Find",
			"Use MatchString if a yes or no will do, or the functions of strings for a fixed text."),
		inLibrary("keep-replacer", "strings.NewReplacer strings.(*Replacer).build",
			"Make the Replacer once, in a package variable: it builds its tables on first use.",
			report.EditHoist),
		inLibrary("parse-template-once",
			"text/template.(*Template).Parse html/template.(*Template).Parse html/template.Parse",
			"Parse the template once, at start, and only execute it here."),
		inLibrary("set-funcs-once", "text/template.(*Template).Funcs html/template.(*Template).Funcs",
			"Funcs copies its whole map. Give a template its functions once, at start, and pass what varies as data."),
		inLibrary("share-pools", "sync.(*Pool).pinSlow",
			"Each pool makes a part for every P again after each GC cycle. Share a few long-lived pools in place of "+
				"many."),
		inLibrary("use-map-range", "reflect.Value.MapKeys",
			"Iterate with MapRange, and read each key into one Value with SetIterKey."),
		inLibrary("print-small-integer", "math/big.(*Int).Format math/big.(*Int).String math/big.(*Int).Text",
			"Print a value that fits an int64 with strconv. For the others, use Append and a buffer that you keep."),
		inLibrary("reuse-big-values", "math/big.",
			"Keep a few big values and pass them as receivers: z.Add(x, y) reuses z's memory. Make constants once."),
		inLibrary("keep-location", "time.LoadLocation",
			"Load the location once, and keep it."),
		inLibrary("reuse-timer", "time.After time.NewTimer",
			"Keep one time.Timer, and Reset it."),
		inLibrary("size-buffer", "io.ReadAll bytes.(*Buffer).ReadFrom",
			"Size the buffer first. If you know the length, as from Content-Length or Stat, make a slice that long "+
				"and fill it with io.ReadFull, or Grow a bytes.Buffer by that plus bytes.MinRead. If not, keep one "+
				"buffer and Reset it.", report.EditGrow),
		inLibrary("use-copy-buffer", "io.Copy",
			"Use io.CopyBuffer with a buffer that you keep: io.Copy makes 32 KiB for each call."),
		inLibrary("reuse-bufio", "bufio.NewReader bufio.NewWriter",
			"Keep the bufio value, or pool it, and Reset it for each stream."),
		unlessKept(inLibrary("use-scanner-bytes", "bufio.(*Scanner).Text",
			"Use Scanner.Bytes, which copies nothing, unless the text must outlive the next Scan.")),
		inLibrary("reuse-compressor",
			"compress/flate.New compress/gzip.New compress/zlib.New github.com/klauspost/compress/zstd.New",
			"Keep the compressor in a sync.Pool, and Reset it for each stream: a new one takes up to a megabyte."),
		inLibrary("decode-into-struct",
			"encoding/json.(*decodeState).objectInterface encoding/json.(*decodeState).arrayInterface "+
				"encoding/json.(*decodeState).valueInterface",
			"Decode into a struct with only the fields that you need: any and map[string]any allocate for every key "+
				"and value."),
		inLibrary("encode-struct", "encoding/json.mapEncoder",
			"Encode a struct in place of a map, whose keys are copied and sorted on each call."),
		inLibrary("encode-to-writer", "encoding/json.Marshal",
			"Encode straight to the writer with json.NewEncoder, which spares Marshal's copy of the result."),
		inLibrary("use-byte-order", "encoding/binary.Write encoding/binary.Read",
			"Use binary.BigEndian's or LittleEndian's own methods on a buffer that you keep."),
		inLibrary("reuse-record", "encoding/csv.(*Reader).Read",
			"Set the Reader's ReuseRecord, and read one record at a time."),
		inLibrary("use-marshal-append", "google.golang.org/protobuf/proto.Marshal",
			"Use MarshalOptions.MarshalAppend with a buffer that you keep."),
		inLibrary("attach-once", "net/http.(*Request).WithContext context.WithValue",
			"Each call makes a copy or a wrapper: gather the values in one struct, and attach that once."),
		inLibrary("parse-query-once", "net/url.(*URL).Query",
			"Query parses the whole text on each call: call it once, and keep the Values."),
		inLibrary("set-buffer-pool", "net/http/httputil.(*ReverseProxy).copyBuffer",
			"Set the ReverseProxy's BufferPool."),
		reuseConnections(),
		inLibrary("grow-exactly", "strings.(*Builder).Grow bytes.(*Buffer).Grow",
			"This is the result's one allocation. Ask for no more than it needs, or append to a buffer that the "+
				"caller keeps."),
		inLibrary("grow-or-pool-buffer", "bytes.(*Buffer).grow strings.(*Builder).Write",
			"If the buffer is yours, Grow it to the usual size first, or keep it in a sync.Pool and Reset it.",
			report.EditPresizeBuffer, report.EditGrow),
	}
}

// libraryGoroutineRemedies are for a library's own go statements.
func libraryGoroutineRemedies() remedies[model.Stack] {
	return remedies[model.Stack]{
		inLibrary("use-stream-workers", "google.golang.org/grpc.(*Server).serveStreams",
			"Pass grpc.NumStreamWorkers(n) to grpc.NewServer, so that long-lived workers keep their stacks."),
		inLibrary("set-server-timeouts", "net/http.(*Server).Serve net/http.(*conn).serve net/http.(*connReader).Read",
			"net/http starts a goroutine for each connection: have clients keep theirs alive, and set the Server's "+
				"IdleTimeout and ReadHeaderTimeout."),
		reuseConnections(),
		inLibrary("close-rows", "database/sql.(*Rows).initContextClose database/sql.(*DB).beginDC",
			"Close every sql.Rows, and end every transaction."),
		{id: "call-cancel", when: whenUncancelled, applies: under("context.(*cancelCtx).propagateCancel"), advice: callCancel},
	}
}

func reuseConnections() remedy[model.Stack] {
	return inLibrary("reuse-connections", "net/http.(*Transport).dialConn net/http.(*Transport).startDialConn",
		"Share one http.Client, read each body to its end, and raise MaxIdleConnsPerHost, so that connections are "+
			"reused.")
}
