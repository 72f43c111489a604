#include "symbols/binary_contents.h"

#include "base/file.h"
#include "symbols/running_kernel.h"
#include "symbols/text_symbols.h"

void binary_contents_deinit(struct binary_contents *contents)
{
	elf_code_destroy(TAKE(contents->code));
	symbol_table_deinit(&contents->listed);
}

static bool is_other_build(const struct binary_identity *identity, struct build_id found)
{
	return identity->build_id.size && !build_id_equals(&identity->build_id, &found);
}

/* For what belongs to the running kernel. Without a build id, only the release can tell. */
static bool is_of_other_kernel(const struct binary_identity *identity,
			       const struct search_paths *search, struct build_id running)
{
	return identity->build_id.size && running.size ? is_other_build(identity, running) :
							 search->other_kernel;
}

static struct error *adopt_file(const struct binary_identity *identity,
				const struct search_paths *search, struct elf_file **file,
				struct binary_contents *contents)
{
	contents->problem = BINARY_FINE;
	return elf_code_create(file, identity->path, search, &contents->code);
}

struct error *binary_contents_try_file(const struct binary_identity *identity,
				       const struct search_paths *search, const char *path,
				       struct binary_contents *contents)
{
	OWNED(elf_file) *file = NULL;

	if (contents->code)
		return NULL;
	TRY(error_tolerate(elf_file_open(path, &file)));
	return file && !is_other_build(identity, file->build_id) ?
		       adopt_file(identity, search, &file, contents) :
		       NULL;
}

static struct error *load_file(const struct binary_identity *identity,
			       const struct search_paths *search, struct binary_contents *contents)
{
	TRY(binary_contents_try_file(identity, search, identity->path, contents));
	if (!contents->code)
		contents->problem = access(identity->path, R_OK) == 0 && identity->build_id.size ?
					    BINARY_CHANGED :
					    BINARY_MISSING;
	return NULL;
}

static struct error *load_vdso(const struct binary_identity *identity,
			       const struct search_paths *search, struct binary_contents *contents)
{
	AUTO(buffer_deinit) struct buffer image = { 0 };
	OWNED(elf_file) *file = NULL;

	running_kernel_vdso(&image);
	TRY(error_tolerate(elf_file_from_image(&image, &file)));
	if (file && !is_of_other_kernel(identity, search, file->build_id))
		return adopt_file(identity, search, &file, contents);
	contents->problem = BINARY_MISSING;
	return NULL;
}

static struct error *load_list(const char *path,
			       struct error *(*parse)(struct slice, struct symbol_table *),
			       struct binary_contents *contents)
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	struct error *error = file_read(path, &text);

	if (error) {
		contents->problem = BINARY_MISSING;
		return error_tolerate(error);
	}
	return parse(slice_of_bytes(buffer_bytes(&text)), &contents->listed);
}

static uint64_t address_of_name(const struct symbol_table *table, const char *name)
{
	/* What we look for is near the start, so this is much cheaper than the index by name. */
	vec_for_each(symbol, &table->symbols) {
		if (strcmp(symbol->name, name) == 0)
			return symbol->start;
	}
	return 0;
}

static struct error *load_kernel(const struct binary_identity *identity,
				 const struct search_paths *search,
				 struct binary_contents *contents)
{
	if (is_of_other_kernel(identity, search, running_kernel_build_id())) {
		contents->problem = BINARY_MISSING;
		return NULL;
	}
	TRY(load_list(KALLSYMS_PATH, kallsyms_parse, contents));
	if (!contents->problem && !contents->listed.symbols.count)
		contents->problem = BINARY_HIDDEN;

	uint64_t now = address_of_name(&contents->listed, identity->load_symbol ?: "_text");

	if (now && identity->load_address)
		contents->relocation = now - identity->load_address;
	return NULL;
}

void module_display_name(const char *path, struct buffer *out)
{
	const char *name = path_base_name(path);

	buffer_putc(out, '[');
	for (name += name[0] == '['; *name && *name != ']' && *name != '.'; name++)
		buffer_putc(out, (char)(*name == '-' ? '_' : *name));
	buffer_putc(out, ']');
}

/* The symbols are in the kernel's table; what remains is to find where the module is now. */
static struct error *load_module(const struct binary_identity *identity,
				 const struct search_paths *search,
				 struct binary_contents *contents)
{
	AUTO(buffer_deinit) struct buffer name = { 0 };
	AUTO_FREE kernel_module_list modules = { 0 };

	module_display_name(identity->path, &name);
	TRY(buffer_check(&name));
	TRY(running_kernel_modules(&modules));
	contents->problem = BINARY_MISSING;
	vec_for_each(module, &modules) {
		if (!slice_equals((struct slice){ (char *)name.data + 1, name.size - 2 },
				  module->name) ||
		    is_of_other_kernel(identity, search, running_module_build_id(module->name)))
			continue;
		contents->problem = module->start ? BINARY_FINE : BINARY_HIDDEN;
		contents->relocation =
			identity->load_address ? module->start - identity->load_address : 0;
	}
	return NULL;
}

struct error *binary_contents_load(const struct binary_identity *identity,
				   const struct search_paths *search,
				   struct binary_contents *contents)
{
	switch (identity->kind) {
	case BINARY_ELF:
		return load_file(identity, search, contents);
	case BINARY_VDSO:
		return load_vdso(identity, search, contents);
	case BINARY_KERNEL:
		return load_kernel(identity, search, contents);
	case BINARY_MODULE:
		return load_module(identity, search, contents);
	case BINARY_JIT:
		return load_list(identity->path, perf_map_parse, contents);
	case BINARY_NAMELESS:
		break;
	}
	return NULL;
}
