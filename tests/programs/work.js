// A mixed JavaScript workload that runs for about a second and a half.
"use strict";

function fibonacci(n) {
	return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

function oneRound() {
	const rows = Array.from({ length: 2000 }, (_, id) => ({ id, name: `item ${id * 7919 % 1000}` }));
	const words = JSON.stringify(rows).match(/\w+/g) || [];
	return fibonacci(25) + words.sort((a, b) => a.length - b.length).length;
}

for (const end = Date.now() + 1500; Date.now() < end;)
	oneRound();
