package report

// An Edit is a kind of change that gotoll fix can make to the source. Rules name
// those that may answer a finding, and package rewrite writes them.
type Edit string

// The kinds of edit.
const (
	EditHoist         Edit = "hoist"          // compute a loop's invariant call once
	EditPresizeSlice  Edit = "presize-slice"  // give a slice the capacity that its loop needs
	EditPresizeMap    Edit = "presize-map"    // the same for a map
	EditPresizeBuffer Edit = "presize-buffer" // the same for a Builder or Buffer
	EditStringBuilder Edit = "string-builder" // build a string without +=
	EditReserve       Edit = "reserve"        // start a container at the size that it was measured to reach
	EditRegrow        Edit = "regrow"         // grow a container once, before a loop adds to it
	EditStrconv       Edit = "strconv"        // use strconv in place of fmt
	EditModernize     Edit = "modernize"      // use a newer library call that allocates less
	EditPoolPointer   Edit = "pool-pointer"   // pool a pointer in place of a slice
	EditPoolCap       Edit = "pool-cap"       // keep large items out of a pool
	EditGrowStack     Edit = "grow-stack"     // grow a goroutine's stack once, at its start
	EditColdEscape    Edit = "cold-escape"    // copy a value in the rare branch that makes it escape
	EditClosure       Edit = "closure"        // let a function literal capture less
	EditStackBuffer   Edit = "stack-buffer"   // keep a slice that dies in the call on the stack
	EditScratchBuffer Edit = "scratch-buffer" // reuse one buffer in place of one for each use
	EditConversion    Edit = "conversion"     // drop, share or hoist a conversion between string and bytes
	EditAppendForm    Edit = "append-form"    // write or append a value in place of making a string of it
	EditGrow          Edit = "grow"           // give a container room for a size that is at hand
	EditByValue       Edit = "by-value"       // hold a value in place of a pointer to it
	EditSlab          Edit = "slab"           // allocate many objects of one type at once
	EditHeapFloor     Edit = "heap-floor"     // let a small heap grow further before it is collected
	EditClonePiece    Edit = "clone-piece"    // keep a copy of a short string in place of a piece of a long one
	EditClearTail     Edit = "clear-tail"     // clear the elements that are cut off a slice
)

// AllocationEdits returns the edits that are worth trying at any line that allocates.
func AllocationEdits() []Edit {
	return []Edit{
		EditHoist, EditPresizeSlice, EditPresizeMap, EditPresizeBuffer, EditStringBuilder, EditStrconv, EditModernize,
		EditColdEscape, EditClosure, EditStackBuffer, EditScratchBuffer, EditConversion, EditAppendForm, EditGrow,
		EditByValue, EditSlab,
	}
}
