module old

go 1.13
