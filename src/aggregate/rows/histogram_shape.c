/* Before there is a histogram: what its options need the session to read and the profile to keep.
 */
#include "aggregate/rows/histogram.h"

static bool needs_symbols(const struct histogram_options *options)
{
	bool needed = options->with_trees || options->symbols || options->symbol_part ||
		      options->hides_unresolved;

	vec_for_each(key, &options->keys)
		needed |= key->needs_symbols;
	return needed;
}

void histogram_prepare_session(const struct histogram_options *options,
			       struct session_options *session)
{
	if (!options->with_children && !options->with_trees && !options->parent)
		session->max_depth = 1;
	session->prefetches_symbols = needs_symbols(options);
	session->prefetches_source =
		histogram_shape(options).frame_parts & (NAME_LINES | NAME_INLINES);
}

/* One label for each key that wants one, each ended by a NUL. */
static struct error *write_labels(const void *context, const struct labelled *subject,
				  struct buffer *labels)
{
	const struct histogram_options *options = context;

	vec_for_each(key, &options->keys) {
		if (key->of_sample) {
			TRY(key->of_sample(key, subject, labels));
			buffer_putc(labels, '\0');
		}
	}
	return NULL;
}

static struct error *show_labels(const void *context, struct session *session, const char *labels,
				 struct buffer *shown)
{
	const struct histogram_options *options = context;

	vec_for_each(key, &options->keys) {
		if (!key->of_sample)
			continue;
		if (key->of_label)
			key->of_label(labels, session, shown);
		else
			buffer_puts(shown, labels);
		buffer_putc(shown, '\0');
		labels += strlen(labels) + 1;
	}
	return NULL;
}

struct profile_shape histogram_shape(const struct histogram_options *options)
{
	bool shows_callers =
		(options->with_children || options->with_trees) && !options->of_branches;
	struct profile_shape shape = {
		.options = { .of_branches = options->of_branches,
			     .with_branch_history = options->with_branch_history,
			     .weighs_by_latency = options->weighs_by_latency,
			     .context = options },
		.frame_parts = NAME_BINARY | NAME_BUILD | NAME_PLACE |
			       (options->with_lines_in_trees ? NAME_LINES : 0),
		.counts_refused = !options->of_branches && !options->weighs_by_latency,
		.show_labels = show_labels,
	};

	if (!needs_symbols(options))
		shape.frame_parts |= NAME_NO_FUNCTION;
	else if (options->with_inlines && shows_callers)
		shape.frame_parts |= NAME_INLINES;
	vec_for_each(key, &options->keys) {
		shape.options.details |= key->profile_details;
		shape.options.label = key->of_sample ? write_labels : shape.options.label;
		shape.frame_parts |= key->frame_parts;
	}
	return shape;
}
