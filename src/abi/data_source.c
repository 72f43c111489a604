#include "abi/data_source.h"

#include "abi/perf_abi.h"

/* In each mask, the lowest bit means "not available", and the names go with the others. */
static const char *const operations[] = { "LOAD", "STORE", "PFETCH", "EXEC", NULL };
static const char *const snoops[] = { "None", "Hit", "Miss", "HitM", NULL };
static const char *const blockers[] = { "Data", "Addr", NULL };
/* These two follow a bit for a hit and one for a miss. */
static const char *const old_levels[] = { "L1",
					  "LFB/MAB",
					  "L2",
					  "L3",
					  "Local RAM",
					  "Remote RAM (1 hop)",
					  "Remote RAM (2 hops)",
					  "Remote Cache (1 hop)",
					  "Remote Cache (2 hops)",
					  "I/O",
					  "Uncached",
					  NULL };
static const char *const tlb_levels[] = { "L1", "L2", "Walker", "Fault", NULL };

static const char *const numbered_levels[16] = {
	NULL,  "L1",	   "L2",  "L3",	 "L4",	      "L2 MHB",	 "Memory-side Cache",
	"L0",  "Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
	"PMEM"
};

static void put_names(uint64_t bits, const char *const *names, struct buffer *out)
{
	size_t start = out->size;

	for (; *names; names++, bits >>= 1) {
		if (bits & 1)
			buffer_printf(out, "%s%s", out->size > start ? " or " : "", *names);
	}
	if (out->size == start)
		buffer_puts(out, "N/A");
}

static void put_outcome(uint64_t mask, struct buffer *out)
{
	buffer_puts(out, mask & PERF_MEM_LVL_HIT ? " hit" : "");
	buffer_puts(out, mask & PERF_MEM_LVL_MISS ? " miss" : "");
}

/* Newer kernels give the level as a number too, and only that can name every one. */
void data_source_put_level(uint64_t source, struct buffer *out)
{
	union perf_mem_data_src fields = { .val = source };

	if (numbered_levels[fields.mem_lvl_num])
		buffer_printf(out, "%s%s", fields.mem_remote ? "Remote " : "",
			      numbered_levels[fields.mem_lvl_num]);
	else
		put_names(fields.mem_lvl >> 3, old_levels, out);
	put_outcome(fields.mem_lvl, out);
}

void data_source_put(uint64_t source, struct buffer *out)
{
	union perf_mem_data_src fields = { .val = source };

	buffer_puts(out, "|OP ");
	put_names(fields.mem_op >> 1, operations, out);
	buffer_puts(out, "|LVL ");
	data_source_put_level(source, out);
	buffer_puts(out, "|SNP ");
	if (fields.mem_snoopx)
		buffer_puts(out, fields.mem_snoopx & PERF_MEM_SNOOPX_FWD ? "Fwd" : "Peer");
	else
		put_names(fields.mem_snoop >> 1, snoops, out);
	buffer_puts(out, "|TLB ");
	put_names(fields.mem_dtlb >> 3, tlb_levels, out);
	put_outcome(fields.mem_dtlb, out);
	buffer_printf(out, "|LCK %s|BLK ",
		      fields.mem_lock & PERF_MEM_LOCK_NA ? "N/A" :
		      fields.mem_lock			 ? "Yes" :
							   "No");
	put_names(fields.mem_blk >> 1, blockers, out);
}
