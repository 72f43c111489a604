#include "events/branch_filter.h"

#include "abi/perf_abi.h"
#include "base/suggest.h"

static const struct {
	const char *name;
	uint64_t bit;
} filters[] = {
	{ "u", PERF_SAMPLE_BRANCH_USER },
	{ "k", PERF_SAMPLE_BRANCH_KERNEL },
	{ "hv", PERF_SAMPLE_BRANCH_HV },
	{ "any", PERF_SAMPLE_BRANCH_ANY },
	{ "any_call", PERF_SAMPLE_BRANCH_ANY_CALL },
	{ "any_ret", PERF_SAMPLE_BRANCH_ANY_RETURN },
	{ "ind_call", PERF_SAMPLE_BRANCH_IND_CALL },
	{ "ind_jmp", PERF_SAMPLE_BRANCH_IND_JUMP },
	{ "call", PERF_SAMPLE_BRANCH_CALL },
	{ "cond", PERF_SAMPLE_BRANCH_COND },
	{ "in_tx", PERF_SAMPLE_BRANCH_IN_TX },
	{ "no_tx", PERF_SAMPLE_BRANCH_NO_TX },
	{ "abort_tx", PERF_SAMPLE_BRANCH_ABORT_TX },
	{ "save_type", PERF_SAMPLE_BRANCH_TYPE_SAVE },
};

static struct error *add_filter(struct slice name, uint64_t *type)
{
	struct suggestion suggestion = { .typed = name };

	for (size_t i = 0; i < ARRAY_SIZE(filters); i++) {
		if (slice_equals(name, filters[i].name)) {
			*type |= filters[i].bit;
			return NULL;
		}
		suggestion_offer(&suggestion, filters[i].name);
	}
	return error_usage("'%.*s' is no kind of branch%s", SLICE_ARGS(name),
			   suggestion_text(&suggestion));
}

struct error *branch_filter_parse(const char *text, uint64_t *type)
{
	for (struct slice rest = slice_of(text), name; slice_next(&rest, ',', &name);)
		TRY(add_filter(name, type));
	if (!(*type & ~(uint64_t)(PERF_SAMPLE_BRANCH_PLM_ALL | PERF_SAMPLE_BRANCH_TYPE_SAVE)))
		*type |= PERF_SAMPLE_BRANCH_ANY;
	return NULL;
}
