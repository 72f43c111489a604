/* A call tree as a table, for screens: a row for each call, indented only where paths part. */
#pragma once

#include "analysis/call_tree.h"
#include "output/table.h"

/* Shares are of `total`. Branches with less than `min_percent` of the tree itself are left out. */
MUST_USE struct error *tree_table_fill(struct table *table, const struct call_tree *tree,
				       double min_percent, uint64_t total);
