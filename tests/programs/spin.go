// Go keeps its call frame information in .debug_frame.
package main

var total int

//go:noinline
func inner(n int) int {
	for i := 0; i < 1000000; i++ {
		n = n*31 + i
	}
	return n
}

//go:noinline
func outer() {
	for i := 0; i < 600; i++ {
		total += inner(i)
	}
}

func main() {
	outer()
}
