/*
 * Where probes go in Go's code. Its runtime moves a goroutine's stack to make it larger, and that
 * has two effects:
 *
 * - A function starts with a check for room. If that fails, it calls runtime.morestack and starts
 *   again. So the entry is probed just after the check.
 * - The kernel's return probe replaces the return address, and the runtime dies when it meets the
 *   replacement. So each return instruction gets an ordinary probe instead.
 */
#pragma once

#include "probe/sites.h"

/* False for the C in a Go program, if the symbols tell the two apart. The image is open. */
bool go_is_at(struct image *image, uint64_t address);
/* Whether the function at the address passes its results in registers, and not on the stack. */
bool go_returns_in_registers(struct image *image, uint64_t address);

/*
 * Appends the addresses to probe for a site in Go's code. There are none for a wrapper of another
 * of the search's sites, which would count a call twice.
 */
MUST_USE struct error *go_site_addresses(struct site_search *search, const struct site *site,
					 u64_vec *addresses);

/* Fails for a return probe of the kernel's on Go's code, as perf or an older kymo defines it. */
MUST_USE struct error *go_check_definition(const struct probe_definition *definition);
