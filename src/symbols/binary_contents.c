#include "symbols/binary_contents.h"

#include "symbols/debuginfod.h"
#include "symbols/running_kernel.h"
#include "symbols/store.h"
#include "symbols/text_symbols.h"

#include <fcntl.h>

void binary_contents_deinit(struct binary_contents *contents)
{
	elf_code_destroy(TAKE(contents->code));
	symbol_table_deinit(&contents->listed);
	if (contents->map_folder)
		close(contents->map_folder - 1);
	if (contents->held_log)
		close(contents->held_log - 1);
	vec_deinit(&contents->placements);
}

/* Without a build id there is less to go on: what the recorder noted, or else the inode, and that
 * the file is older than the recording. */
static bool is_right_file(const struct binary_contents *contents, const struct elf_file *file)
{
	const struct binary_identity *identity = contents->identity;
	struct file_stamp found = elf_file_stamp(file);

	if (identity->build_id.size)
		return build_id_equals(&identity->build_id, &file->build_id);
	if (contents->expected.size)
		return found.size == contents->expected.size &&
		       found.modified == contents->expected.modified;
	if (!identity->inode || contents->search->other_machine || contents->search->root)
		return true;
	return identity->inode == file->status.st_ino &&
	       found.modified <= (contents->search->recorded_by ?: UINT64_MAX);
}

/* For what belongs to the running kernel. Without a build id, the release must tell, or else the
 * address. */
static bool is_of_other_kernel(const struct binary_contents *contents, struct build_id running)
{
	const struct binary_identity *identity = contents->identity;
	const char *symbol;

	if (identity->build_id.size && running.size)
		return !build_id_equals(&identity->build_id, &running);
	if (contents->search->unnamed_kernel && identity->kind == BINARY_KERNEL &&
	    identity->load_address)
		return identity->load_address != running_kernel_text_start(&symbol);
	return contents->search->other_kernel;
}

static struct error *adopt_file(struct binary_contents *contents, struct elf_file **file)
{
	contents->problem = BINARY_FINE;
	return elf_code_create(file, contents->identity->path, contents->search, &contents->code);
}

/* Leaves the problem BINARY_CHANGED if there is a binary at `path`, but not the right one. */
static struct error *try_file(struct binary_contents *contents, const char *path)
{
	OWNED(elf_file) *file = NULL;

	if (contents->code)
		return NULL;
	TRY(error_tolerate(elf_file_open(path, &file)));
	if (file && is_right_file(contents, file))
		return adopt_file(contents, &file);
	if (file)
		contents->problem = BINARY_CHANGED;
	return NULL;
}

struct error *binary_contents_try_file(struct binary_contents *contents, const char *path)
{
	enum binary_problem before = contents->problem;

	TRY(try_file(contents, path));
	contents->problem = contents->code ? BINARY_FINE : before;
	return NULL;
}

static struct error *load_file(struct binary_contents *contents)
{
	const struct binary_identity *identity = contents->identity;
	const struct search_paths *search = contents->search;
	struct path path;

	if (contents->code)
		return NULL;
	contents->problem = BINARY_MISSING;
	TRY(try_file(contents, path_format(&path, "%s%s", search->root ?: "", identity->path)));
	TRY(binary_contents_try_file(
		contents, store_find(search->store, &identity->build_id, STORED_ELF, &path)));
	if (!contents->code && search->asks_debuginfod)
		TRY(binary_contents_try_file(
			contents,
			debuginfod_fetch(DEBUGINFOD_EXECUTABLE, &identity->build_id, &path)));
	return NULL;
}

static struct error *load_vdso(struct binary_contents *contents)
{
	AUTO(buffer_deinit) struct buffer image = { 0 };
	OWNED(elf_file) *file = NULL;
	struct path path;

	running_kernel_vdso(&image);
	TRY(error_tolerate(elf_file_from_image(&image, &file)));
	if (file && !is_of_other_kernel(contents, file->build_id))
		return adopt_file(contents, &file);
	contents->problem = BINARY_MISSING;
	return binary_contents_try_file(contents, store_find(contents->search->store,
							     &contents->identity->build_id,
							     STORED_VDSO, &path));
}

static struct error *load_list(struct binary_contents *contents, const char *path,
			       struct error *(*parse)(struct slice, struct symbol_table *))
{
	AUTO(buffer_deinit) struct buffer text = { 0 };
	struct error *error = file_read(path, &text);

	if (error) {
		contents->problem = BINARY_MISSING;
		return error_tolerate(error);
	}
	return parse(slice_of_bytes(buffer_bytes(&text)), &contents->listed);
}

void binary_contents_follow_jit(struct binary_contents *contents, uint32_t pid)
{
	AUTO(buffer_deinit) struct buffer status = { 0 };
	uint64_t own_pid = 0;
	struct stat theirs;
	struct stat ours;
	struct path path;

	error_destroy(file_read(path_format(&path, "/proc/%u/status", pid), &status));
	for (struct slice rest = slice_of_bytes(buffer_bytes(&status)), line;
	     slice_next_line(&rest, &line);) {
		if (slice_eat(&line, "NStgid:")) { /* in each pid namespace, the innermost last */
			for (struct slice word; (word = slice_word(&line)).size;)
				parse_decimal(word, &own_pid);
		}
	}

	AUTO_CLOSE int folder = open(path_format(&path, "/proc/%u/root/tmp", pid),
				     O_PATH | O_DIRECTORY | O_CLOEXEC);

	if (!own_pid || fstat(folder, &theirs) < 0)
		return;
	contents->map_pid = (uint32_t)own_pid;
	if (strcmp(path_format(&path, "/tmp/perf-%u.map", contents->map_pid),
		   contents->identity->path) != 0 ||
	    stat("/tmp", &ours) < 0 || ours.st_dev != theirs.st_dev || ours.st_ino != theirs.st_ino)
		contents->map_folder = take_fd(&folder) + 1;
}

static struct error *load_jit_map(struct binary_contents *contents)
{
	const struct search_paths *search = contents->search;
	struct path path;

	if (contents->map_folder)
		return load_list(contents,
				 path_format(&path, "/proc/self/fd/%d/perf-%u.map",
					     contents->map_folder - 1, contents->map_pid),
				 perf_map_parse);
	if (search->root &&
	    access(path_format(&path, "%s%s", search->root, contents->identity->path), F_OK) == 0)
		return load_list(contents, path.text, perf_map_parse);
	return load_list(contents, contents->identity->path, perf_map_parse);
}

void binary_contents_follow_jitdump(struct binary_contents *contents, uint32_t pid)
{
	struct path path;
	int fd = -1;

	if (contents->held_log)
		return;
	error_destroy(file_open_regular(
		path_format(&path, "/proc/%u/root%s", pid, contents->identity->path), &fd));
	contents->held_log = fd + 1;
}

static struct error *load_jitdump(struct binary_contents *contents)
{
	AUTO(buffer_deinit) struct buffer log = { 0 };
	struct path path;

	if (contents->held_log)
		path_format(&path, "/proc/self/fd/%d", contents->held_log - 1);
	else
		path_format(&path, "%s%s", contents->search->root ?: "", contents->identity->path);
	TRY(error_tolerate(file_read(path.text, &log)));

	uint64_t start_time = jitdump_start_time(buffer_bytes(&log));

	if (!start_time || (contents->expected.modified ?: start_time) != start_time) {
		contents->problem = start_time ? BINARY_CHANGED : BINARY_MISSING;
		return NULL;
	}
	contents->expected.modified = start_time;
	return jitdump_parse(buffer_bytes(&log), &contents->listed, &contents->placements);
}

/* How far the kernel in `table` lies from where it was recorded. */
static uint64_t find_relocation(const struct binary_identity *identity,
				const struct symbol_table *table)
{
	/* The anchor is near the start, so this is much cheaper than the index by name. */
	vec_for_each(symbol, &table->symbols) {
		if (identity->load_address &&
		    strcmp(symbol->name, identity->load_symbol ?: "_text") == 0)
			return symbol->start - identity->load_address;
	}
	return 0;
}

static struct error *load_vmlinux(struct binary_contents *contents)
{
	struct symbol_table *symbols;

	contents->problem = BINARY_MISSING;
	TRY(try_file(contents, contents->search->vmlinux));
	if (!contents->code)
		return NULL;
	TRY(elf_code_symbols(contents->code, &symbols));
	contents->relocation = find_relocation(contents->identity, symbols);
	return NULL;
}

static struct error *load_kernel(struct binary_contents *contents)
{
	const struct search_paths *search = contents->search;
	const char *path = search->kallsyms;
	struct path stored;

	if (!path && is_of_other_kernel(contents, running_kernel_build_id()))
		path = store_find(search->store, &contents->identity->build_id, STORED_KALLSYMS,
				  &stored);
	TRY(load_list(contents, path ?: KALLSYMS_PATH, kallsyms_parse));
	if (!contents->problem && !contents->listed.symbols.count)
		contents->problem = path ? BINARY_MISSING : BINARY_HIDDEN;
	contents->relocation = find_relocation(contents->identity, &contents->listed);
	contents->lists_same_boot = path && !contents->problem && !contents->relocation;
	/* Modules still need kallsyms. */
	return search->vmlinux ? load_vmlinux(contents) : NULL;
}

void module_display_name(const char *path, struct buffer *out)
{
	const char *name = path_base_name(path);

	buffer_putc(out, '[');
	for (name += name[0] == '['; *name && *name != ']' && *name != '.'; name++)
		buffer_putc(out, (char)(*name == '-' ? '_' : *name));
	buffer_putc(out, ']');
}

/* The symbols are in the kernel's table; what remains is to find where the module is in that. */
static struct error *load_module(struct binary_contents *contents,
				 const struct binary_contents *kernel)
{
	const struct binary_identity *identity = contents->identity;
	AUTO(buffer_deinit) struct buffer name = { 0 };
	AUTO_FREE kernel_module_list modules = { 0 };

	if (kernel && kernel->lists_same_boot)
		return NULL;
	contents->problem = BINARY_MISSING;
	if (!kernel || contents->search->kallsyms ||
	    is_of_other_kernel(kernel, running_kernel_build_id()))
		return NULL;
	module_display_name(identity->path, &name);
	TRY(buffer_check(&name));
	TRY(running_kernel_modules(&modules));
	vec_for_each(module, &modules) {
		if (!slice_equals((struct slice){ (char *)name.data + 1, name.size - 2 },
				  module->name) ||
		    is_of_other_kernel(contents, running_module_build_id(module->name)))
			continue;
		contents->problem = module->start ? BINARY_FINE : BINARY_HIDDEN;
		contents->relocation =
			identity->load_address ? module->start - identity->load_address : 0;
	}
	return NULL;
}

struct error *binary_contents_load(struct binary_contents *contents,
				   const struct binary_contents *kernel)
{
	switch (contents->identity->kind) {
	case BINARY_ELF:
		return load_file(contents);
	case BINARY_VDSO:
		return load_vdso(contents);
	case BINARY_KERNEL:
		return load_kernel(contents);
	case BINARY_MODULE:
		return load_module(contents, kernel);
	case BINARY_JIT:
		return jitdump_is_named(contents->identity->path) ? load_jitdump(contents) :
								    load_jit_map(contents);
	case BINARY_NAMELESS:
		break;
	}
	return NULL;
}
