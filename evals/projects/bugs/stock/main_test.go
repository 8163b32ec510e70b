package main

import "testing"

func TestOneShelf(t *testing.T) {
	got := count([]Shelf{{"top", 3}})
	if got != 3 {
		t.Errorf("counted %d", got)
	}
}
