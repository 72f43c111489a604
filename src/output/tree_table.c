#include "output/tree_table.h"

#define INDENT 2
#define SHARE_WIDTH 8

static struct error *add_call(struct table *table, const struct call_node *node, bool is_branch,
			      uint32_t indent, uint64_t total)
{
	const char *text =
		table_keep(table, "%*s%s%s", (int)indent, is_branch ? "+ " : "", node->name,
			   node->site && node->site->is_inlined ? " (inlined)" : "");

	TRY(table_add_percent(table, node->total.period, total));
	return table_add_text(table, text, text);
}

struct error *tree_table_fill(struct table *table, const struct call_tree *tree, double min_percent,
			      uint64_t total)
{
	const struct call_node *nodes = tree->nodes.items;
	AUTO_FREE u32_vec indents = { 0 }; /* for each node */
	bool is_shown = true;

	TRY(table_add_column(
		table, (struct table_column){ "Share", "share", COLUMN_PERCENT, SHARE_WIDTH }));
	TRY(table_add_column(table, (struct table_column){ "Function", "function", COLUMN_TEXT }));
	TRY(vec_extend_to(&indents, tree->nodes.count));
	for (uint32_t index = 0; (index = call_tree_next(tree, index, is_shown));) {
		const struct call_node *node = &nodes[index];
		bool is_branch = node->total.period != nodes[node->parent].total.period;

		is_shown = percent_of(node->total.period, nodes[0].total.period) >= min_percent;
		indents.items[index] = indents.items[node->parent] + (is_branch ? INDENT : 0);
		if (is_shown)
			TRY(add_call(table, node, is_branch, indents.items[index], total));
	}
	return NULL;
}
