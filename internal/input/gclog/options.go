package gclog

import (
	"errors"
	"flag"
	"fmt"
	"strconv"
	"strings"
	"time"

	"gotoll/internal/core/unit"
)

// Options choose what of a log is reported. The zero value is all of it.
type Options struct {
	// From and To keep what began between them, counted from the start of each process. A zero To is no limit.
	From, To time.Duration
	// Requests is how many were served in that time; zero if not known.
	Requests int64
}

// Flags declares the flags that set the options.
func (o *Options) Flags(flags *flag.FlagSet) {
	flags.Func("from", "of a log, leave out what began before `TIME`, counted as its @ is: 90s, 1h30m", func(text string) (err error) {
		o.From, err = parseTime(text)
		return err
	})
	flags.Func("to", "of a log, leave out what began after `TIME`", func(text string) (err error) {
		o.To, err = parseTime(text)
		if err == nil && o.To == 0 {
			return errors.New("nothing begins before the process does; give a later time")
		}
		return err
	})
	flags.Func("requests", "the process served `N` requests in the time of the log; show requests for each collection", func(text string) (err error) {
		o.Requests, err = strconv.ParseInt(text, 10, 64)
		if err != nil || o.Requests < 1 {
			return errors.New("give a count of 1 or more in plain digits, such as 10000")
		}
		return nil
	})
}

// parseTime takes a duration, a number of seconds, or a log's own @12.345s.
func parseTime(text string) (time.Duration, error) {
	d, err := unit.ParseDuration(strings.TrimPrefix(strings.TrimSpace(text), "@"))
	if err != nil {
		return 0, errors.New("give a time from the start of the process, as after the log's @, such as 90s or 1h30m")
	}
	return d, nil
}

// Check reports options that contradict each other.
func (o Options) Check() error {
	if o.To != 0 && o.To <= o.From {
		return fmt.Errorf("--to %s is not after --from %s; swap them", o.To, o.From)
	}
	return nil
}

// includes reports whether a time lies between From and To.
func (o *Options) includes(nanos int64) bool {
	return nanos >= int64(o.From) && (o.To == 0 || nanos <= int64(o.To))
}
