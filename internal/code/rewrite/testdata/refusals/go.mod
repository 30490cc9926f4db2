module refusals

go 1.26
