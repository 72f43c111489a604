/* Performance monitoring units, as sysfs describes them: their terms, events and CPUs. */
#pragma once

#include "base/file.h"
#include "base/suggest.h"
#include "events/event_spec.h"

#define PMU_DIRECTORY "/sys/bus/event_source/devices"

/* A generic event names the PMU of one kind of core in the upper half of its config. */
#define PMU_TYPE_SHIFT 32

struct pmu {
	struct path folder;
};

/* `directory` is PMU_DIRECTORY, or a test's copy of it. Sets the spec's type and CPUs. */
MUST_USE struct error *pmu_open(const char *directory, struct slice name, struct pmu *pmu,
				struct event_spec *spec);
/* Applies "term=value,...", with the PMU's own terms and named events if `pmu` is not NULL. */
MUST_USE struct error *pmu_apply_terms(const struct pmu *pmu, struct slice terms,
				       struct event_spec *spec);
/* The bits of `config` that a term sets; 0 if the PMU has no such term. */
uint64_t pmu_config_mask(const struct pmu *pmu, const char *term);
/* Looks for a named event in every PMU. If it is nowhere, the names go to `suggestion`. */
MUST_USE struct error *pmu_find_event(const char *directory, struct slice name,
				      struct event_spec *spec, struct suggestion *suggestion,
				      bool *found);
/* Where cores differ, as on Alder Lake, the type of the PMU of this CPU's kind; otherwise 0. */
MUST_USE struct error *pmu_hybrid_type(const char *directory, uint32_t cpu, uint32_t *type);

/* The PMU of one kind of core. */
struct core_pmu {
	const char *name;
	uint32_t type;
	u32_vec cpus;
};

typedef VEC(struct core_pmu) core_pmu_list;

void core_pmu_list_deinit(core_pmu_list *cores);
/* Gives none where all cores are alike. */
MUST_USE struct error *pmu_list_hybrid(const char *directory, core_pmu_list *cores);
