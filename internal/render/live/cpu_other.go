//go:build !unix

package live

import "time"

// cpuUsed is not known here, so the server goes by the time that a draw took.
func cpuUsed() (used time.Duration, known bool) { return 0, false }
