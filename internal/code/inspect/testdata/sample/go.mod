module example.com/sample.v1

go 1.26
