package main

import "fmt"

type Shelf struct {
	Name  string
	Boxes int
}

func count(shelves []Shelf) int {
	total := 0
	for i := 0; i < len(shelves)-1; i++ {
		total += shelves[i].Boxes
	}
	return total
}

func main() {
	fmt.Println(count([]Shelf{{"top", 3}, {"middle", 4}, {"floor", 5}}))
}
