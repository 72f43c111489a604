/*
 * Usage: damage FILE COPIES
 * Gives a harness the file cut at every offset, and then seeded copies with damaged bytes. The
 * input in hand is kept in ./damaged.data, so that it is there after a crash or a hang.
 */
#include "harness.h"

#include <fcntl.h>
#include <stdio.h>

#define SECONDS_FOR_ONE 20
#define MOST_DAMAGED_BYTES 4

static void try_input(int kept, const uint8_t *data, size_t size)
{
	REQUIRE(pwrite(kept, data, size, 0) == (ssize_t)size && ftruncate(kept, (off_t)size) == 0);
	alarm(SECONDS_FOR_ONE);
	LLVMFuzzerTestOneInput(data, size);
}

static void damage(uint8_t *data, size_t size, unsigned short *seed)
{
	static const uint8_t edges[] = { 0, 1, 0x7f, 0x80, 0xff };

	for (long left = 1 + nrand48(seed) % MOST_DAMAGED_BYTES; left; left--) {
		uint8_t *byte = &data[nrand48(seed) % size];
		long choice = nrand48(seed);

		*byte = choice % 3 == 0 ? edges[choice / 3 % sizeof(edges)] :
			choice % 3 == 1 ? *byte ^ 1 << choice / 3 % 8 :
					  (uint8_t)(choice / 3);
	}
}

int main(int argc, char **argv)
{
	AUTO(buffer_deinit) struct buffer file = { 0 };
	unsigned short seed[3] = { 1, 2, 3 };
	size_t tried = 0;

	REQUIRE(argc == 3 && !file_read(argv[1], &file) && file.size);

	AUTO_CLOSE int kept = open("damaged.data", O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
	AUTO_FREE uint8_t *copy = malloc(file.size);

	REQUIRE(kept >= 0 && copy);
	for (size_t size = 0; size <= file.size; size++, tried++)
		try_input(kept, file.data, size);
	for (long left = strtol(argv[2], NULL, 10); left > 0; left--, tried++) {
		damage(memcpy(copy, file.data, file.size), file.size, seed);
		try_input(kept, copy, file.size);
	}
	fprintf(stderr, "survived %zu inputs\n", tried);
	return 0;
}
