#include "symbols/text_symbols.h"

#define KERNEL_PAGE_SIZE 4096
/* No function or variable of a kernel is this large; such a gap lies between two regions. */
#define LARGEST_KERNEL_SYMBOL (16 * MIB)

static bool classify(char type, struct symbol *symbol)
{
	char upper = (char)(type & ~0x20);

	if (upper == 'A' || upper == 'U' || upper == 'N') /* absolute, undefined, debugging */
		return false;
	symbol->kind = upper == 'T' || upper == 'W' ? SYMBOL_FUNCTION : SYMBOL_VARIABLE;
	if (upper == 'W' || upper == 'V')
		symbol->binding = SYMBOL_WEAK;
	else
		symbol->binding = type == upper ? SYMBOL_GLOBAL : SYMBOL_LOCAL;
	return true;
}

struct error *kallsyms_parse(struct slice text, struct symbol_table *table)
{
	for (struct slice line; slice_next_line(&text, &line);) {
		struct symbol symbol = { .size = LARGEST_KERNEL_SYMBOL, .size_is_limit = true };
		struct slice address = slice_word(&line);
		struct slice type = slice_word(&line);
		struct slice name = slice_word(&line);
		struct slice module = slice_word(&line);
		uint32_t number;

		if (slice_eat(&module, "[") && slice_eat_suffix(&module, "]")) {
			TRY(intern(&table->modules, module.data, module.size, &number));
			symbol.module = number < UINT16_MAX ? (uint16_t)(number + 1) : 0;
		}
		if (parse_hex(address, &symbol.start) && symbol.start && type.size == 1 &&
		    name.size && name.data[0] != '$' && classify(type.data[0], &symbol))
			TRY(symbol_table_add_named(table, symbol, name));
	}
	symbol_table_finish(table);

	/* What has no neighbour above it ends a region. Give it the rest of its page and one more.
	 */
	vec_for_each(symbol, &table->symbols) {
		if (symbol->size == LARGEST_KERNEL_SYMBOL)
			symbol->size = 2 * KERNEL_PAGE_SIZE - symbol->start % KERNEL_PAGE_SIZE;
	}
	return NULL;
}

struct error *perf_map_parse(struct slice text, struct symbol_table *table)
{
	uint32_t generation = 0;

	for (struct slice line; slice_next_line(&text, &line);) {
		struct symbol symbol = { .kind = SYMBOL_FUNCTION, .generation = generation++ };
		struct slice start = slice_word(&line);
		struct slice size = slice_word(&line);
		struct slice name = slice_trim(line);

		if (parse_hex(start, &symbol.start) && parse_hex(size, &symbol.size) && name.size)
			TRY(symbol_table_add_named(table, symbol, name));
	}
	symbol_table_finish(table);
	return NULL;
}
