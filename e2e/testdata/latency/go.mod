module latency

go 1.24
