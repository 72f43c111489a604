#include "probe/arguments.h"

struct error *arguments_put(const struct site_search *search, const struct site *site,
			    struct buffer *out)
{
	(void)site;
	vec_for_each(argument, &search->specification->arguments) {
		buffer_printf(out, "%s%s%s%s%s%s", out->size ? " " : "", argument->name ?: "",
			      argument->name ? "=" : "", argument->value, argument->type ? ":" : "",
			      argument->type ?: "");
	}
	return NULL;
}
