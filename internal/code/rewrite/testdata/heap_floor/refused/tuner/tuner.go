package tuner

import . "runtime/debug"

var Limit = SetMemoryLimit
