module holders

go 1.24
