module example.com/specimen

go 1.11
