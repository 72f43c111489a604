// Spends its time in C, which Go runs on the system stack.
package main

// #include <time.h>
// volatile unsigned long sink;
// __attribute__((noinline)) static void spin(void) {
// 	for (clock_t end = clock() + CLOCKS_PER_SEC / 4; clock() < end;)
// 		for (long i = 0; i < 1000000; i++) sink += i;
// }
// static void c_work(void) { spin(); sink++; }
import "C"

//go:noinline
func work() { C.c_work() }

func main() { work() }
