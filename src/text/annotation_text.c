#include "text/annotation_text.h"

#include "base/file.h"
#include "text/escape.h"

#include <inttypes.h>

#define HOTTEST_LINES 10
#define SHARE_WIDTH 8
#define PERIOD_WIDTH 12

struct lister {
	const struct annotation *annotation;
	struct listing *listing;
	struct tally whole; /* what shares are of */
	struct buffer text;
	struct buffer plain;
};

static void lister_deinit(struct lister *lister)
{
	buffer_deinit(&lister->text);
	buffer_deinit(&lister->plain);
}

void listing_deinit(struct listing *listing)
{
	vec_deinit(&listing->lines);
	arena_deinit(&listing->strings);
}

static double share_of(const struct lister *lister, struct tally tally)
{
	return lister->listing->is_of_hits ? percent_of(tally.samples, lister->whole.samples) :
					     percent_of(tally.period, lister->whole.period);
}

static struct error *end_line(struct lister *lister, enum listing_kind kind, struct tally tally)
{
	struct listing_line line = { kind, NULL, share_of(lister, tally) };

	for (size_t i = 0; i < lister->text.size; i++)
		lister->text.data[i] = lister->text.data[i] == '\t' ? ' ' : lister->text.data[i];
	lister->plain.size = 0;
	put_plain(&lister->plain, buffer_text(&lister->text));
	lister->text.size = 0;
	TRY(error_first(buffer_check(&lister->text), buffer_check(&lister->plain)));
	TRY_ALLOC(line.text = arena_copy(&lister->listing->strings, buffer_text(&lister->plain),
					 lister->plain.size));
	return vec_push(&lister->listing->lines, line);
}

static struct error *add_comment(struct lister *lister, const char *text)
{
	buffer_puts(&lister->text, text);
	return end_line(lister, LISTING_COMMENT, (struct tally){ 0 });
}

static void put_share(struct lister *lister, struct tally tally)
{
	const struct listing *listing = lister->listing;
	int width = listing->shows_periods ? PERIOD_WIDTH : SHARE_WIDTH;

	if (tally.period && (listing->shows_periods || listing->shows_samples))
		buffer_printf(&lister->text, "%*" PRIu64, width,
			      listing->shows_periods ? tally.period : tally.samples);
	else if (tally.period)
		buffer_printf(&lister->text, "%*.2f%%", SHARE_WIDTH - 1, share_of(lister, tally));
	else
		buffer_fill(&lister->text, ' ', (size_t)width);
}

static struct error *add_source(struct lister *lister, const struct annotated_line *line,
				struct tally shown)
{
	struct slice source = source_file_line(line->file, line->location.line);

	put_share(lister, shown);
	buffer_printf(&lister->text, "  %s:%u%s%.*s",
		      lister->listing->shows_paths ? line->location.file :
						     path_base_name(line->location.file),
		      line->location.line, source.size ? "  " : "", SLICE_ARGS(source));
	if (line->callers)
		buffer_printf(&lister->text, "  [%s]", line->callers);
	return end_line(lister, LISTING_SOURCE, shown);
}

static int compare_lines(const void *left, const void *right)
{
	const struct annotated_line *a = *(const struct annotated_line *const *)left;
	const struct annotated_line *b = *(const struct annotated_line *const *)right;

	return COMPARE(b->tally.period, a->tally.period) ?: COMPARE(a, b);
}

static struct error *add_hottest_lines(struct lister *lister)
{
	AUTO_FREE VEC(const struct annotated_line *) sorted = { 0 };

	vec_for_each(line, &lister->annotation->lines) {
		if (line->tally.period)
			TRY(vec_push(&sorted, line));
	}

	vec_sort(&sorted, compare_lines);
	TRY(add_comment(lister, "# Its hottest lines:"));
	for (size_t i = 0; i < MIN(sorted.count, HOTTEST_LINES); i++)
		TRY(add_source(lister, sorted.items[i], sorted.items[i]->tally));
	return NULL;
}

static struct error *add_instruction(struct lister *lister,
				     const struct annotated_instruction *instruction)
{
	buffer_puts(&lister->text, lister->annotation->lines.count ? "    " : "");
	put_share(lister, instruction->tally);
	buffer_printf(&lister->text, "  %c %" PRIx64 ":  %s", instruction->is_target ? '>' : ' ',
		      instruction->address, instruction->text);
	return end_line(lister, LISTING_INSTRUCTION, instruction->tally);
}

static int compare_instructions(const void *left, const void *right)
{
	const struct annotated_instruction *a = left;
	const struct annotated_instruction *b = right;

	return COMPARE(b->tally.period, a->tally.period) ?: COMPARE(a->address, b->address);
}

static struct error *add_hottest_instructions(struct lister *lister)
{
	AUTO_FREE VEC(struct annotated_instruction) sorted = { 0 };

	vec_for_each(instruction, &lister->annotation->instructions) {
		if (instruction->tally.period)
			TRY(vec_push(&sorted, *instruction));
	}
	vec_sort(&sorted, compare_instructions);
	TRY(add_comment(lister, "# Its hottest instructions:"));
	for (size_t i = 0; i < MIN(sorted.count, HOTTEST_LINES); i++)
		TRY(add_instruction(lister, &sorted.items[i]));
	return NULL;
}

/* The instructions from `first` on that are of the same line. */
static struct tally tally_of_run(const struct annotation *annotation,
				 const struct annotated_instruction *first)
{
	struct tally tally = { 0 };

	for (const struct annotated_instruction *at = first;
	     at <= vec_last(&annotation->instructions) && at->line == first->line; at++)
		tally_add(&tally, at->tally);
	return tally;
}

static struct error *add_code(struct lister *lister)
{
	const struct annotation *annotation = lister->annotation;
	uint32_t line = NO_LINE;

	TRY(add_comment(lister, "# Its code:"));
	vec_for_each(instruction, &annotation->instructions) {
		if (instruction->line != line && instruction->line != NO_LINE)
			TRY(add_source(lister, &annotation->lines.items[instruction->line],
				       tally_of_run(annotation, instruction)));
		line = instruction->line;
		TRY(add_instruction(lister, instruction));
	}
	return NULL;
}

struct error *listing_make(const struct annotation *annotation, const struct event *event,
			   struct tally total, struct listing *listing)
{
	AUTO(lister_deinit)
	struct lister lister = { annotation, listing,
				 listing->is_of_total ? total : annotation->function->tally };
	const struct hot_function *function = annotation->function;

	buffer_printf(&lister.text, "# %s in %s: %" PRIu64 " sample%s, %.2f%% of %s",
		      symbol_label(&function->symbol), function->binary->identity.path,
		      function->tally.samples, function->tally.samples == 1 ? "" : "s",
		      percent_of(function->tally.period, total.period), event->name);
	TRY(add_comment(&lister, ""));
	vec_for_each(warning, &annotation->warnings) {
		buffer_printf(&lister.text, "# Warning: %s", *warning);
		TRY(end_line(&lister, LISTING_WARNING, (struct tally){ 0 }));
	}
	TRY(annotation->lines.count ? add_hottest_lines(&lister) :
				      add_hottest_instructions(&lister));
	return add_code(&lister);
}

static const char *colour_of(const struct listing_line *line)
{
	if (line->kind == LISTING_WARNING)
		return COLOUR_WARNING;
	return line->kind == LISTING_SOURCE ? COLOUR_SOURCE : percent_colour(line->percent);
}

struct error *listing_tabulate(const struct listing *listing, struct table *table)
{
	TRY(table_add_column(table, (struct table_column){ "Share of the function, and its code",
							   "text", COLUMN_VERBATIM }));
	vec_for_each(line, &listing->lines) {
		TRY(table_add_text(table, line->text, line->text));
		vec_last(&table->cells)->colour = colour_of(line);
	}
	return NULL;
}

struct error *listing_write(const struct listing *listing, struct output *output)
{
	vec_for_each(line, &listing->lines) {
		const char *colour = colour_of(line);

		if (output->has_colour && colour)
			buffer_printf(&output->text, "%s%s" COLOUR_END "\n", colour, line->text);
		else
			buffer_printf(&output->text, "%s\n", line->text);
		TRY(output_flush_if_full(output));
	}
	return NULL;
}

static struct error *add_columns(struct table *table)
{
	static const struct table_column columns[] = {
		{ "Event", "event", COLUMN_TEXT },
		{ "Symbol", "symbol", COLUMN_TEXT },
		{ "Binary", "dso", COLUMN_TEXT },
		{ "Address", "address", COLUMN_TEXT },
		{ "Instruction", "instruction", COLUMN_TEXT },
		{ "Samples", "samples", COLUMN_NUMBER },
		{ "Period", "period", COLUMN_NUMBER },
		{ "Share", "percent", COLUMN_PERCENT },
		{ "File", "file", COLUMN_TEXT },
		{ "Line", "line", COLUMN_NUMBER },
		{ "Inlined", "inlined", COLUMN_TEXT },
	};

	return table_add_columns(table, columns, ARRAY_SIZE(columns));
}

static struct error *add_copy(struct table *table, const char *text)
{
	const char *kept = table_keep(table, "%s", text ?: "");

	return table_add_text(table, kept, kept);
}

struct error *annotation_tabulate(const struct annotation *annotation, const struct event *event,
				  struct table *table)
{
	const struct hot_function *function = annotation->function;

	if (!table->columns.count)
		TRY(add_columns(table));
	vec_for_each(instruction, &annotation->instructions) {
		struct annotated_line line = instruction->line == NO_LINE ?
						     (struct annotated_line){ 0 } :
						     annotation->lines.items[instruction->line];
		const char *address = table_keep(table, "0x%" PRIx64, instruction->address);

		TRY(table_add_text(table, event->name, event->name));
		TRY(table_add_text(table, symbol_label(&function->symbol),
				   symbol_label(&function->symbol)));
		TRY(table_add_text(table, function->binary->name, function->binary->name));
		TRY(table_add_text(table, address, address));
		TRY(add_copy(table, instruction->text));
		TRY(table_add_number(table, instruction->tally.samples));
		TRY(table_add_number(table, instruction->tally.period));
		TRY(table_add_percent(table, instruction->tally.period, function->tally.period));
		TRY(add_copy(table, line.location.file));
		TRY(table_add_number(table, line.location.line));
		TRY(add_copy(table, line.location.inlined_function));
	}
	return NULL;
}
