module staged

go 1.24
