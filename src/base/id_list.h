/* Sets of CPUs, processes or threads, as sorted vectors without duplicates. */
#pragma once

#include "base/text.h"
#include "base/vec.h"

/* Adds the numbers in a list such as "0-3,8". A usage error if it is not one. */
MUST_USE struct error *id_list_parse(struct slice text, u32_vec *ids);
/* Adds the numbers that are names in a directory such as /proc. */
MUST_USE struct error *id_list_read_directory(const char *path, u32_vec *ids);
bool id_list_contains(const u32_vec *ids, uint32_t id);
/* Makes any vector such a set. */
void id_list_normalise(u32_vec *ids);
