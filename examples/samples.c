/*
 * Prints a line for each sample, with its stack from the root to the leaf: of a recording, or of a
 * running process until it exits.
 *
 *     cc samples.c -o samples $(pkg-config --cflags --libs kymo)
 *     ./samples perf.data
 *     ./samples -p PID
 */
#include <kymo/kymo.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void say(void *stream, const char *text)
{
	fprintf(stream, "samples: %s\n", text);
}

static void check(struct kymo_error *error)
{
	if (!error)
		return;
	say(stderr, kymo_error_message(error));
	kymo_error_destroy(error);
	exit(EXIT_FAILURE);
}

static void print_samples(struct kymo_samples *samples)
{
	const struct kymo_sample *sample;

	for (;;) {
		check(kymo_samples_next(samples, &sample));
		if (!sample)
			return;
		printf("%s%s", sample->thread_name, sample->is_truncated ? ";[truncated]" : "");
		for (size_t i = sample->depth; i--;) {
			const char *function = sample->frames[i]->function;

			printf(";%s", function ? function : "[unknown]");
		}
		printf(" %" PRIu64 "\n", sample->period);
	}
}

static void print_losses(struct kymo_samples *samples)
{
	const struct kymo_loss *loss;

	for (size_t i = 0;; i++) {
		check(kymo_samples_loss(samples, i, &loss));
		if (!loss)
			return;
		fprintf(stderr, "samples: %" PRIu64 " %s: %s\n", loss->count, loss->what,
			loss->cure);
	}
}

int main(int argc, char **argv)
{
	uint32_t pid =
		argc == 3 && strcmp(argv[1], "-p") == 0 ? (uint32_t)strtoul(argv[2], NULL, 10) : 0;
	struct kymo_live_options live = { .size = sizeof(live),
					  .scope = KYMO_PROCESS,
					  .id = pid,
					  .notice = say,
					  .notice_context = stderr };
	struct kymo_samples *samples;

	if (!pid && argc != 2) {
		fputs("usage: samples FILE | -p PID\n", stderr);
		return 2;
	}
	check(pid ? kymo_samples_open_live(&live, &samples) :
		    kymo_samples_open_file(argv[1], NULL, &samples));
	print_samples(samples);
	print_losses(samples);
	kymo_samples_close(samples);
	return EXIT_SUCCESS;
}
