module edits

go 1.26
