/* The least that any analysis must do: sums every word of a file, on all cores. */
#include "base/workers.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct job {
	const uint64_t *words;
	size_t count;
	unsigned workers;
	_Atomic uint64_t sum;
};

static struct error *sum_share(void *context, unsigned worker)
{
	struct job *job = context;
	size_t end = job->count * (worker + 1) / job->workers;
	uint64_t sum = 0;

	for (size_t i = job->count * worker / job->workers; i < end; i++)
		sum += job->words[i];
	job->sum += sum;
	return NULL;
}

int main(int argc, char **argv)
{
	int fd = argc == 2 ? open(argv[1], O_RDONLY) : -1;
	struct job job = { .workers = workers_available() };
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0)
		return 1;
	job.words = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, fd, 0);
	job.count = (size_t)status.st_size / sizeof(uint64_t);
	if (job.words == MAP_FAILED || workers_run(job.workers, sum_share, &job))
		return 1;
	printf("%" PRIx64 "\n", (uint64_t)job.sum);
	return 0;
}
