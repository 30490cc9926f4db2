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
)
