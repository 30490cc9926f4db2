package lib

func Run() {} // refuse heap-floor 16777216: package lib is a library
