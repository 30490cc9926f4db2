package model

import (
	"regexp"
	"strings"
)

// Facts is what the source and the compiler say of one line. They are gathered
// while recording, so that rules need neither. Source text is on one line, and
// shortened with "…" when long.
type Facts struct {
	// Function is spelled as in stack traces: main.(*feed).search. A function
	// literal has the name of the declaration around it, and sets InLiteral.
	Function  string `json:"function,omitempty"`
	InLiteral bool   `json:"in_literal,omitempty"`

	Loop    *Loop     `json:"loop,omitempty"`
	Calls   []Call    `json:"calls,omitempty"` // in order of evaluation: arguments first
	Grows   []Growth  `json:"grows,omitempty"`
	Locals  []Local   `json:"locals,omitempty"`
	Pools   []PoolUse `json:"pools,omitempty"`
	Escapes []Escape  `json:"escapes,omitempty"`
}

// Named returns the other lines that the facts of a line point to.
func (f Facts) Named(at Frame) (lines []Frame) {
	for _, g := range f.Grows {
		if g.Local && g.DeclLine > 0 {
			lines = append(lines, Frame{at.Function, at.File, g.DeclLine, true})
		}
	}
	for _, e := range f.Escapes {
		if e.Leak.At.Line > 0 {
			lines = append(lines, e.Leak.At)
		}
	}
	return lines
}

// Loop is the innermost loop, in the same function, that repeats a line.
type Loop struct {
	Line  int    `json:"line"`
	Bound string `json:"bound,omitempty"` // the most trips, if known beforehand: len(f.stories)
}

// CallKind tells calls from the other expressions that may allocate.
type CallKind string

const (
	CallFunction   CallKind = "function"
	CallConversion CallKind = "conversion" // between a string and bytes or runes
	CallConcat     CallKind = "concat"     // of strings, with +
	CallLiteral    CallKind = "literal"    // a slice, a map, &T{} or a function
	CallMake       CallKind = "make"
	CallNew        CallKind = "new"
	CallAppend     CallKind = "append"
)

// Call is a call, or another expression that may allocate.
type Call struct {
	Kind CallKind `json:"kind"`
	Text string   `json:"text"`
	// Callee is spelled as in stack traces, with the whole import path:
	// bytes.(*Buffer).Write. A conversion or concatenation has the runtime's
	// function. It is empty when the callee is chosen at run time.
	Callee string `json:"callee,omitempty"`
	Method string `json:"method,omitempty"` // the name of an interface's method that is called
	Fate          // of its result

	// Pure says that the result depends only on the arguments and that nothing
	// else happens. The fields below are set for pure calls only.
	Pure bool `json:"pure,omitempty"`
	// Allocates says that the result is usually new memory: true of
	// strings.ToLower, false of strings.Contains.
	Allocates bool `json:"allocates,omitempty"`
	// Constant says that the result is the same every time, in a loop or not.
	Constant bool `json:"constant,omitempty"`
	// Invariant says that the call is in a loop that is not seen to change its
	// arguments. Doubt is how they might change all the same.
	Invariant bool   `json:"invariant,omitempty"`
	Doubt     string `json:"doubt,omitempty"`
	// Element is the argument (s.Summary) that is a part of the stored data
	// that a loop walks (f.stories), when nothing else about the call varies.
	Element   string `json:"element,omitempty"`
	ElementOf string `json:"element_of,omitempty"`
}

// A Fate is what becomes of a value, as far as the source of its package shows.
type Fate struct {
	Lifetime Lifetime `json:"lifetime,omitempty"` // "" if it is not known
	Into     string   `json:"into,omitempty"`     // where it is held or stored, if the same function does that
	// Wrapped says that it is returned inside another value, so that the fate of the result need not be its own.
	Wrapped bool `json:"wrapped,omitempty"`
}

// A Lifetime says how long a value is needed, and so whether its memory could be used again.
type Lifetime string

const (
	DiesInCall Lifetime = "call"
	Returned   Lifetime = "returned" // and not kept otherwise
	Held       Lifetime = "held"     // in a field of the receiver and nowhere else, until the next one replaces it
	Stored     Lifetime = "stored"   // in any other field, element or global, or sent on a channel
	MapKey     Lifetime = "map-key"
)

// ContainerKind is the sort of thing that a line grows.
type ContainerKind string

const (
	ContainerSlice   ContainerKind = "slice"
	ContainerMap     ContainerKind = "map"
	ContainerBuilder ContainerKind = "builder" // strings.Builder
	ContainerBuffer  ContainerKind = "buffer"  // bytes.Buffer
	ContainerString  ContainerKind = "string"
)

// Growth is a container that a line adds to.
type Growth struct {
	Name     string        `json:"name"`
	Kind     ContainerKind `json:"kind"`
	DeclLine int           `json:"decl_line,omitempty"` // 0 if declared in another file
	// ElementBytes is the size of a slice's elements, or zero if that is not known.
	ElementBytes int64 `json:"element_bytes,omitempty"`
	// Local says that it is a variable made in the function's body, rather
	// than a parameter, a field or a global.
	Local bool `json:"local,omitempty"`
	// Presized says that the function gave it a capacity, or reuses old storage.
	Presized bool `json:"presized,omitempty"`
	// Parameter says that the caller passes it in.
	Parameter bool `json:"parameter,omitempty"`
	// Nested says that more loops than the line's innermost add to a local one.
	Nested bool `json:"nested,omitempty"`
	Fate        // of a local one
}

// LocalKind is the way in which a large value comes to be.
type LocalKind string

const (
	LocalVariable LocalKind = "variable"
	LocalLiteral  LocalKind = "literal"
	LocalNew      LocalKind = "new"
	LocalMake     LocalKind = "make"
)

// Local is a value of 1 KiB or more whose size is fixed at compile time.
type Local struct {
	Name  string    `json:"name"` // its variable, else its source text
	Kind  LocalKind `json:"kind"`
	Bytes int64     `json:"bytes"`
	// StackLimit is the most bytes of this kind that the toolchain keeps on the stack.
	StackLimit int64 `json:"stack_limit"`
	// OnStack says that the value is not allocated: its cost is the zeroing or
	// copying each time that the line runs.
	OnStack bool `json:"on_stack,omitempty"`
}

// PoolUse is a call of Get or Put on a sync.Pool.
type PoolUse struct {
	Pool   string `json:"pool"`           // as written: s.buffers
	Method string `json:"method"`         // "Get" or "Put"
	Type   string `json:"type,omitempty"` // of Put's argument
	// Boxed says that Put allocates to hold its argument, which is no pointer.
	Boxed bool `json:"boxed,omitempty"`
}

// Escape is a value that a line puts on the heap, with the compiler's reason.
type Escape struct {
	Subject string      `json:"subject"` // the value, as the compiler spells it
	Kind    EscapeKind  `json:"kind"`
	Cause   EscapeCause `json:"cause"`
	// Callee is the function that the value is passed to, for CauseInterface, CausePassed and
	// CauseDynamicCall: json.Marshal.
	Callee string `json:"callee,omitempty"`
	// Leak is where it finally escapes, if it is passed to a function of the user's that lets it.
	Leak Leak `json:"leak,omitzero"`
	// Fate is that of a variable which is moved to the heap for the sake of a call.
	Fate Fate `json:"fate,omitzero"`
	// Bytes is the size of a value of kind EscapeInteger or EscapeValue, or zero if that is not known.
	Bytes int64 `json:"bytes,omitempty"`
	// Inlined is the function called on this line whose body holds the subject.
	Inlined string `json:"inlined,omitempty"`
	// Reason says all of that for people: a sentence that names the subject, without a full stop.
	Reason string `json:"reason"`
}

// A Leak is the line at which a function lets its parameter escape, at the end of a chain of calls.
// Every caller's argument is on the heap for the sake of that line, whether it runs or not.
type Leak struct {
	At        Frame       `json:"at"`
	Parameter string      `json:"parameter"` // as that function names it
	Cause     EscapeCause `json:"cause"`
	Callee    string      `json:"callee,omitempty"` // as in an Escape
	// Cold says that the line is in a branch that ends in an error or a panic, and that no other line leaks the value.
	Cold bool `json:"cold,omitempty"`
}

// EscapeKind is the sort of expression whose value goes to the heap.
type EscapeKind string

const (
	EscapeMake    EscapeKind = "make"
	EscapeAppend  EscapeKind = "append"
	EscapeNew     EscapeKind = "new"     // new(T) or &T{}
	EscapeClosure EscapeKind = "closure" // a function literal, with what it captures
	EscapeInteger EscapeKind = "integer" // one that is put in an interface, which allocates only from 256 up
	EscapeValue   EscapeKind = "value"   // any other variable or expression
)

var integerConversion = regexp.MustCompile(`^u?int(8|16|32|64)?\([^()]*\)$`)

// EscapeKindOf returns the kind that the compiler's spelling of a value shows. Most integers show only by their type.
func EscapeKindOf(subject string) EscapeKind {
	switch {
	case strings.HasPrefix(subject, "make("):
		return EscapeMake
	case strings.HasPrefix(subject, "append("):
		return EscapeAppend
	case strings.HasPrefix(subject, "&"), strings.HasPrefix(subject, "new("):
		return EscapeNew
	case subject == "func literal":
		return EscapeClosure
	case integerConversion.MatchString(subject):
		return EscapeInteger
	}
	return EscapeValue
}

// EscapeCause is why a value cannot stay on the stack.
type EscapeCause string

const (
	CauseTooLarge     EscapeCause = "too-large"     // for the stack
	CauseVariableSize EscapeCause = "variable-size" // its size is not a constant
	CauseReturned     EscapeCause = "returned"
	CauseInterface    EscapeCause = "interface"    // it is passed to Callee as an interface
	CausePassed       EscapeCause = "passed"       // to Callee, which lets it escape
	CauseDynamicCall  EscapeCause = "dynamic-call" // to Callee, an interface's method or a function value
	CauseStored       EscapeCause = "stored"       // in a field, an element or a global, or sent on a channel
	CauseMapKey       EscapeCause = "map-key"      // it is stored as the key of a map
	CauseCaptured     EscapeCause = "captured"     // by a function literal that escapes
	CauseOutlives     EscapeCause = "outlives"     // in any other way, or in one that is not known
)
