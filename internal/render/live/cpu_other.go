//go:build !unix

package live

import "time"

func cpuUsed() (used time.Duration, known bool) { return 0, false }
