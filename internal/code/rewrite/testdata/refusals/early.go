package refusals

type checker interface{ check(string) bool }

var early = checker(digits{}).check("1")
