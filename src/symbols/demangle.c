#include "symbols/demangle.h"

#include "base/buffer.h"
#include "base/cleanup.h"
#include "base/text.h"

#include <libiberty/demangle.h>

/*
 * The limit that libiberty applies by default refuses real template names. It works on the stack,
 * at some 70 bytes to a character, so there must still be one.
 */
#define LONGEST_MANGLED_NAME (16 * KIB)

static void append_piece(const char *piece, size_t size, void *out)
{
	buffer_put(out, piece, size);
}

static bool run_demanglers(const char *mangled, struct buffer *out)
{
	/* Rust's older scheme is a subset of C++'s, so it has to be tried first. */
	if (rust_demangle_callback(mangled, DMGL_NO_OPTS, append_piece, out))
		return true;
	out->size = 0;
	return cplus_demangle_v3_callback(mangled, DMGL_NO_RECURSE_LIMIT, append_piece, out);
}

struct error *demangle(const char *name, struct arena *arena, const char **readable)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	AUTO_FREE char *mangled = NULL;

	*readable = name;
	if (!starts_with(name, "_Z") && !starts_with(name, "_R"))
		return NULL;

	size_t length = strcspn(name, "@");

	if (length > LONGEST_MANGLED_NAME)
		return NULL;
	TRY_ALLOC(mangled = strndup(name, length));
	if (!run_demanglers(mangled, &out))
		return NULL;
	buffer_puts(&out, name + length);
	TRY(buffer_check(&out));
	TRY_ALLOC(*readable = arena_copy(arena, out.data, out.size));
	return NULL;
}

struct error *demangle_parameters(const char *name, struct arena *arena, const char **parameters)
{
	AUTO(buffer_deinit) struct buffer out = { 0 };
	AUTO_FREE char *mangled = strndup(name, strcspn(name, "@."));
	const char *readable;

	*parameters = "";
	TRY_ALLOC(mangled);
	TRY(demangle(mangled, arena, &readable));
	if (readable == mangled || !cplus_demangle_v3_callback(mangled,
							       DMGL_NO_RECURSE_LIMIT | DMGL_PARAMS |
								       DMGL_ANSI | DMGL_RET_DROP,
							       append_piece, &out))
		return NULL;

	struct slice rest = slice_of(buffer_text(&out));

	if (slice_eat(&rest, readable))
		TRY_ALLOC(*parameters = arena_copy(arena, rest.data, rest.size));
	return buffer_check(&out);
}
