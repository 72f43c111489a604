// Spends two thirds of its time in `heavy` and a third in `light`.
/* global process */
"use strict";

function heavy(sum, size) {
	for (let i = 0; i < 2 * size; i++) sum = (Math.imul(sum, 31) + (sum >>> 7)) | 0;
	return sum;
}

function light(sum, size) {
	for (let i = 0; i < size; i++) sum = (Math.imul(sum, 31) + (sum >>> 7)) | 0;
	return sum;
}

let total = 1;
for (let round = 0; round < Number(process.argv[2]); round++) {
	// Rounds of one length could fall into step with the samples.
	const size = 100000 + Math.floor(200000 * Math.random());
	for (const turn of [heavy, light]) total = turn(total, size);
}
console.log(process.pid, process.env.NODE_OPTIONS);
