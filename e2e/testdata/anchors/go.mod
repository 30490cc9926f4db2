module anchors

go 1.24
