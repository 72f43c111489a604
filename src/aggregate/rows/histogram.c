#include "aggregate/rows/histogram_state.h"

/*
 * A row's key is a tuple of cells. Some come from the sample's context and the others from a frame,
 * so the tuple is kept as two parts. Each is worked out once, for each context and for each frame,
 * and finding the row for a frame of a stack then takes a single look-up of two numbers.
 */
#define FILTERED_OUT UINT32_MAX

void histogram_destroy(struct histogram *histogram)
{
	if (!histogram)
		return;
	interner_deinit(&histogram->cells);
	interner_deinit(&histogram->parts);
	vec_deinit(&histogram->part_of_context);
	vec_deinit(&histogram->part_of_frame);
	keyed_deinit(&histogram->inlined_self_parts);
	vec_for_each(row, &histogram->rows)
		vec_deinit(&row->occurrences);
	keyed_deinit(&histogram->rows);
	vec_deinit(&histogram->row_of_part);
	tree_builder_deinit(&histogram->trees);
	buffer_deinit(&histogram->text.shown);
	buffer_deinit(&histogram->text.value);
	buffer_deinit(&histogram->text.identity);
	vec_deinit(&histogram->scratch);
	vec_deinit(&histogram->credited);
	vec_deinit(&histogram->set_aside);
	vec_deinit(&histogram->is_parent);
	free(histogram);
}

static struct error *intern_cell(struct histogram *histogram, uint32_t *cell)
{
	struct cell_text *text = &histogram->text;

	buffer_putc(&text->shown, '\0');
	buffer_put_bytes(&text->shown, buffer_bytes(&text->value));
	buffer_putc(&text->shown, '\0');
	buffer_put_bytes(&text->shown, buffer_bytes(&text->identity));
	TRY(buffer_check(&text->shown)	       ?:
		    buffer_check(&text->value) ?:
						 buffer_check(&text->identity));
	TRY(intern(&histogram->cells, text->shown.data, text->shown.size, cell));
	text->shown.size = text->value.size = text->identity.size = 0;
	return NULL;
}

/* The target of a branch goes with its context, as does a stack's parent. */
static bool is_in_frame_part(const struct sort_key *key)
{
	return key->of_frame && key->role != OF_BRANCH_TARGET && !key->of_parent;
}

/* Gives the number of a context's part, or with no `context` that of a frame's. */
static struct error *add_part(struct histogram *histogram, const struct named_context *context,
			      const struct named_frame *frame, uint32_t *part)
{
	const char *labels = context ? context->labels : NULL;
	u32_vec *tuple = &histogram->scratch;

	tuple->count = 0;
	TRY(vec_push(tuple, context ? context->event : 0));
	vec_for_each(key, &histogram->options->keys) {
		TRY(vec_push(tuple, 0));
		if (key->of_frame && frame && is_in_frame_part(key) == !context) {
			key->of_frame(frame, &histogram->text);
		} else if (key->of_context && context) {
			key->of_context(context, &histogram->text);
		} else if (key->of_sample && labels) {
			buffer_puts(&histogram->text.shown, labels);
			labels += strlen(labels) + 1;
		} else {
			continue;
		}
		TRY(intern_cell(histogram, vec_last(tuple)));
	}
	return intern(&histogram->parts, tuple->items, tuple->count * sizeof(uint32_t), part);
}

static struct error *add_frame_part(struct histogram *histogram, const struct named_frame *frame,
				    uint32_t *part)
{
	const struct histogram_options *options = histogram->options;

	*part = FILTERED_OUT;
	if ((options->binaries && !named_frame_in_binaries(frame, options->binaries)) ||
	    (options->symbols && !named_frame_in_functions(frame, options->symbols)) ||
	    (options->symbol_part &&
	     !(frame->has_function && strstr(frame->name, options->symbol_part))) ||
	    (options->hides_unresolved && !frame->has_function))
		return NULL;
	return add_part(histogram, NULL, frame, part);
}

static struct error *make_parts(struct histogram *histogram)
{
	const struct named_profile *profile = histogram->profile;

	TRY(vec_extend_to(&histogram->part_of_context, interner_count(&profile->contexts)));
	TRY(vec_extend_to(&histogram->part_of_frame, named_profile_frame_count(profile)));
	for (uint32_t id = 0; id < histogram->part_of_context.count; id++)
		TRY(add_part(histogram, named_profile_context(profile, id), NULL,
			     &histogram->part_of_context.items[id]));
	for (uint32_t id = 0; id < histogram->part_of_frame.count; id++)
		TRY(add_frame_part(histogram, named_profile_frame(profile, id),
				   &histogram->part_of_frame.items[id]));
	for (uint32_t id = 0; histogram->options->parent && id < histogram->part_of_frame.count;
	     id++) {
		const struct named_frame *frame = named_profile_frame(profile, id);

		TRY(vec_push(&histogram->is_parent,
			     frame->has_function && regexec(histogram->options->parent, frame->name,
							    0, NULL, 0) == 0));
	}
	return NULL;
}

/* A sample in inlined code is the enclosing function's own, at the innermost line. */
static struct error *find_self_part(struct histogram *histogram, struct named_path path,
				    uint32_t *part)
{
	uint32_t owner = path.frames[named_profile_owner(histogram->profile, path)];
	uint32_t innermost = path.frames[path.depth - 1];
	const uint32_t *known = owner == innermost ? &histogram->part_of_frame.items[owner] :
						     keyed_find(&histogram->inlined_self_parts,
								map_pair(owner, innermost));

	if (known) {
		*part = *known;
		return NULL;
	}

	struct named_frame own = *named_profile_frame(histogram->profile, owner);

	own.file = named_profile_frame(histogram->profile, innermost)->file;
	own.line = named_profile_frame(histogram->profile, innermost)->line;
	TRY(add_frame_part(histogram, &own, part));
	return keyed_add(&histogram->inlined_self_parts, map_pair(owner, innermost), *part);
}

/* A stack, as the rows of its frames see it. */
struct credit {
	uint32_t stack;
	uint32_t context_part;
	enum wait_kind wait;
	struct tally tally;
	enum frame_level level; /* of its innermost frame */
};

/* Finds or adds the row, and leaves it in `row_of_part`. */
static struct error *look_up_row(struct histogram *histogram, uint32_t context_part,
				 uint32_t frame_part)
{
	uint64_t key = map_pair(context_part, frame_part);
	struct histogram_row *row = keyed_find(&histogram->rows, key);

	if (!row) {
		const uint32_t *tuple = interner_data(&histogram->parts, context_part);

		TRY(keyed_add(&histogram->rows, key,
			      (struct histogram_row){ .event = tuple[0],
						      .context_part = context_part,
						      .frame_part = frame_part,
						      .depth = UINT32_MAX }));
		row = vec_last(&histogram->rows);
	}
	TRY(vec_extend_to(&histogram->row_of_part, (size_t)frame_part + 1));
	histogram->row_of_part.items[frame_part] = (uint32_t)(row - histogram->rows.items) + 1;
	return NULL;
}

static inline __attribute__((always_inline)) struct error *credit_row(struct histogram *histogram,
								      struct credit credit,
								      uint32_t frame_part,
								      uint32_t position,
								      bool is_self)
{
	const u32_vec *recent = &histogram->row_of_part;

	if (frame_part == FILTERED_OUT)
		return NULL;
	if (frame_part >= recent->count || !recent->items[frame_part] ||
	    histogram->rows.items[recent->items[frame_part] - 1].context_part !=
		    credit.context_part)
		TRY(look_up_row(histogram, credit.context_part, frame_part));

	struct histogram_row *row = &histogram->rows.items[recent->items[frame_part] - 1];

	if (!is_self)
		row->depth = MIN(row->depth, position);
	if (row->last_stack == credit.stack + 1)
		return NULL;
	row->last_stack = credit.stack + 1;
	histogram->last_credited = credit.stack + 1;
	tally_add(&row->children, credit.tally);
	if (credit.wait) {
		tally_add(&row->waited[credit.wait], credit.tally);
		row->longest_wait = MAX(row->longest_wait,
					histogram->profile->rows.items[credit.stack].longest_wait);
	}
	if (is_self) {
		tally_add(&row->self, credit.tally);
		row->self_by_level[credit.level] += credit.tally.period;
	}
	if (!histogram->options->with_trees)
		return NULL;
	return vec_push(&row->occurrences, (struct occurrence){ credit.stack, position, is_self });
}

/* Its path is its target, then its source. */
static struct error *add_branch(struct histogram *histogram, uint32_t id)
{
	const struct named_profile *profile = histogram->profile;
	const struct named_row *branch = &profile->rows.items[id];
	struct named_path path = named_profile_path(profile, branch->path);
	struct credit credit = { .stack = id,
				 .tally = branch->tally,
				 .level = named_profile_frame(profile, path.frames[1])->level };

	TRY(add_part(histogram, named_profile_context(profile, branch->context),
		     named_profile_frame(profile, path.frames[0]), &credit.context_part));
	return credit_row(histogram, credit, histogram->part_of_frame.items[path.frames[1]], 0,
			  true);
}

/* NULL if it has none. */
static const struct named_frame *parent_of(const struct histogram *histogram,
					   struct named_path path)
{
	for (size_t i = path.depth; i-- > 0;) {
		if (histogram->is_parent.items[path.frames[i]])
			return named_profile_frame(histogram->profile, path.frames[i]);
	}
	return NULL;
}

static struct error *credit_program(struct histogram *histogram, struct credit credit,
				    const struct named_context *context, struct named_path path)
{
	const struct program_frames *program = histogram->options->program;
	size_t own = program_innermost(program, path);

	TRY(add_part(histogram, context,
		     program_callee(program, path, own) ?: &(struct named_frame){ "" },
		     &credit.context_part));
	return credit_row(histogram, credit, histogram->part_of_frame.items[path.frames[own]],
			  (uint32_t)(path.depth - 1 - own), true);
}

static struct error *add_stack(struct histogram *histogram, uint32_t id)
{
	const struct named_profile *profile = histogram->profile;
	const struct named_row *stack = &profile->rows.items[id];
	const struct named_context *context = named_profile_context(profile, stack->context);
	struct named_path path = named_profile_path(profile, stack->path);
	struct credit credit = { id, histogram->part_of_context.items[stack->context],
				 named_profile_wait(profile, stack->path), stack->tally,
				 named_profile_frame(profile, path.frames[path.depth - 1])->level };
	const uint32_t *only_pid = histogram->options->only_pid;
	const uint32_t *only_tid = histogram->options->only_tid;
	uint32_t self_part;

	if (histogram->options->set_aside && histogram->options->set_aside[id]) {
		tally_add(&histogram->set_aside.items[context->event], stack->tally);
		return NULL;
	}
	if ((only_pid && context->pid != *only_pid) || (only_tid && context->tid != *only_tid))
		return NULL;
	if (histogram->options->parent) {
		const struct named_frame *parent = parent_of(histogram, path);

		if (!parent && histogram->options->needs_parent)
			return NULL;
		TRY(add_part(histogram, context, parent ?: &(struct named_frame){ "[other]" },
			     &credit.context_part));
	}
	if (event_is_wall_time(profile->events.events.items[context->event]))
		histogram->waited[credit.wait] += stack->tally.period;
	if (histogram->options->program)
		return credit_program(histogram, credit, context, path);
	TRY(find_self_part(histogram, path, &self_part));
	TRY(credit_row(histogram, credit, self_part, 0, true));
	if (!histogram->options->with_children)
		return NULL;
	/* From the root, so that of a recursion it is the outermost call that counts. */
	for (uint32_t i = 0; i < path.depth; i++)
		TRY(credit_row(histogram, credit, histogram->part_of_frame.items[path.frames[i]],
			       (uint32_t)path.depth - 1 - i, false));
	return NULL;
}

static uint32_t cell_id(const struct histogram *histogram, const struct histogram_row *row,
			size_t key)
{
	uint32_t part = is_in_frame_part(&histogram->options->keys.items[key]) ? row->frame_part :
										 row->context_part;

	return ((const uint32_t *)interner_data(&histogram->parts, part))[1 + key];
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct histogram *histogram = context;
	const struct interner *cells = &histogram->cells;
	const struct histogram_row *a = left;
	const struct histogram_row *b = right;
	int order = COMPARE(a->event, b->event);

	for (size_t key = 0; !order && key < histogram->options->leading_keys; key++)
		order = strverscmp(histogram_cell(histogram, a, key).value,
				   histogram_cell(histogram, b, key).value);
	if (histogram->options->orders_by_self)
		order = order ?: COMPARE(b->self.period, a->self.period);
	order = order ?: COMPARE(b->children.period, a->children.period);
	/* A caller comes before its only callee. */
	order = order ?: COMPARE(a->self.period, b->self.period);
	order = order ?: COMPARE(a->depth, b->depth);
	for (size_t key = 0; !order && key < histogram->options->keys.count; key++) {
		uint32_t x = cell_id(histogram, a, key);
		uint32_t y = cell_id(histogram, b, key);

		order = memcmp(interner_data(cells, x), interner_data(cells, y),
			       MIN(interner_size(cells, x), interner_size(cells, y)));
		order = order ?: COMPARE(interner_size(cells, x), interner_size(cells, y));
	}
	return order;
}

struct error *histogram_create(const struct histogram_options *options,
			       const struct named_profile *profile, struct histogram **histogram)
{
	OWNED(histogram) *created = malloc(sizeof(*created));

	TRY_ALLOC(created);
	*created = (struct histogram){ options, profile, .trees.profile = profile };
	TRY(make_parts(created));
	TRY(vec_extend_to(&created->set_aside, profile->events.events.count));
	TRY(vec_extend_to(&created->credited, profile->events.events.count));
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct named_row *row = &profile->rows.items[id];

		TRY(options->of_branches ? add_branch(created, id) : add_stack(created, id));
		if (created->last_credited == id + 1)
			tally_add(&created->credited.items
					   [named_profile_context(profile, row->context)->event],
				  row->tally);
	}
	keyed_forget_keys(&created->rows);
	if (created->rows.count)
		qsort_r(created->rows.items, created->rows.count, sizeof(struct histogram_row),
			compare_rows, created);
	*histogram = TAKE(created);
	return NULL;
}

struct tally histogram_total(const struct histogram *histogram, const struct event *event)
{
	struct tally whole = histogram->profile->sums.items[event->index].whole;
	struct tally aside = histogram->set_aside.items[event->index];

	if (histogram->options->is_relative)
		return histogram->credited.items[event->index];
	return (struct tally){ whole.samples - aside.samples, whole.period - aside.period };
}

uint64_t histogram_waited(const struct histogram *histogram, enum wait_kind kind)
{
	return histogram->waited[kind];
}

bool histogram_is_empty(const struct histogram *histogram)
{
	return !histogram->rows.count;
}

const struct histogram_row *histogram_rows(const struct histogram *histogram,
					   const struct event *event, size_t *count)
{
	const struct histogram_row *rows = histogram->rows.items;
	size_t end = COUNT_AT_MOST(rows, histogram->rows.count, event, event->index);

	*count = end - (event->index ? COUNT_AT_MOST(rows, end, event, event->index - 1) : 0);
	return *count ? rows + end - *count : NULL;
}

void histogram_row_add(struct histogram_row *sum, const struct histogram_row *row)
{
	tally_add(&sum->self, row->self);
	tally_add(&sum->children, row->children);
	for (size_t i = 0; i < ARRAY_SIZE(row->waited); i++)
		tally_add(&sum->waited[i], row->waited[i]);
	for (size_t i = 0; i < ARRAY_SIZE(row->self_by_level); i++)
		sum->self_by_level[i] += row->self_by_level[i];
	sum->longest_wait = MAX(sum->longest_wait, row->longest_wait);
}

const struct sort_key *histogram_key(const struct histogram *histogram, size_t key)
{
	return &histogram->options->keys.items[key];
}

struct cell histogram_cell(const struct histogram *histogram, const struct histogram_row *row,
			   size_t key)
{
	const char *shown = interner_data(&histogram->cells, cell_id(histogram, row, key));
	const char *value = shown + strlen(shown) + 1;

	return (struct cell){ shown, value[0] ? value : shown };
}
