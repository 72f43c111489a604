#include "probe/markers.h"

#include "base/cursor.h"
#include "probe/kernel_files.h"
#include "probe/names.h"

#include <inttypes.h>
#include <stdio.h>

#define NOTE_TYPE_MARKER 3

struct marker {
	uint64_t address;
	uint64_t semaphore; /* or 0 */
	const char *provider;
	const char *name;
	const char *arguments; /* such as "-4@%edi 8@16(%rsp)" */
};

/* A sum such as "-8", "counter" or "4+config". It has a symbol's address if `*is_address`. */
static bool evaluate(struct image *image, struct slice text, int64_t *value, bool *is_address)
{
	uint64_t sum = 0;

	for (struct slice term; text.size && slice_next(&text, '+', &term);) {
		bool is_negative = slice_eat(&term, "-");
		uint64_t number;
		char name[256];

		if (!parse_number(term, &number)) {
			snprintf(name, sizeof(name), "%.*s", SLICE_ARGS(term));

			const struct symbol *symbol = kernel_symbol(image->symbols, name);

			if (!symbol)
				return false;
			number = symbol->start;
			*is_address = true;
		}
		sum += is_negative ? -number : number;
	}
	*value = (int64_t)sum;
	return true;
}

static bool put_operand(struct image *image, const struct marker *marker, struct slice text,
			struct buffer *out)
{
	const struct arch *arch = image->arch;
	struct operand operand;
	bool is_address = false;
	int64_t number;

	if (!arch || !arch->parse_operand(text, &operand) ||
	    !evaluate(image, operand.number, &number, &is_address))
		return false;
	if (is_address)
		return operand.is_memory &&
		       (operand.base == NO_REGISTER || operand.base == arch->pc) &&
		       image_put_memory(image, (uint64_t)number, marker->address, out);
	if (operand.base == NO_REGISTER)
		buffer_printf(out, "\\%" PRId64, number);
	else if (operand.is_memory)
		buffer_printf(out, "%+" PRId64 "(%%%s)", number,
			      arch->probe_registers[operand.base]);
	else
		buffer_printf(out, "%%%s", arch->probe_registers[operand.base]);
	return operand.base != NO_REGISTER || !operand.is_memory;
}

/* An operand that the kernel cannot fetch is left out, and the others keep their numbers. */
static void put_arguments(struct image *image, const struct marker *marker, struct buffer *out)
{
	struct slice rest = slice_of(marker->arguments);
	unsigned number = 0;

	for (struct slice word; (word = slice_word(&rest)).size;) {
		size_t start = out->size;
		struct slice width;
		uint64_t size;

		/* On arm64 there is a blank within "[sp, 12]". */
		while (word.data[word.size - 1] == ',' && rest.size) {
			struct slice more = slice_word(&rest);

			word.size = (size_t)(more.data + more.size - word.data);
		}
		slice_next(&word, '@', &width);

		bool is_signed = slice_eat(&width, "-");

		slice_eat_suffix(&width, "f");
		buffer_printf(out, "%sarg%u=", start ? " " : "", ++number);
		if (word.data && parse_decimal(width, &size) && size && size <= 8 &&
		    !(size & (size - 1)) && put_operand(image, marker, word, out))
			buffer_printf(out, ":%c%" PRIu64, is_signed ? 's' : 'u', size * 8);
		else
			out->size = start;
	}
}

static struct error *add_marker(struct image *image, const struct marker *marker,
				probe_definitions *definitions)
{
	AUTO(buffer_deinit) struct buffer place = { 0 };
	AUTO(buffer_deinit) struct buffer arguments = { 0 };
	struct probe_definition definition = { .path = (char *)image->target->path };
	struct error *error = image_put_place(image, marker->address, &place);
	uint64_t semaphore;

	if (error) /* the linker has discarded its function */
		return error_tolerate(error);
	if (marker->semaphore &&
	    elf_file_offset_of(elf_code_file(image->code), marker->semaphore, &semaphore))
		buffer_printf(&place, "(0x%" PRIx64 ")", semaphore);
	put_arguments(image, marker, &arguments);
	name_for_tracefs("sdt_", marker->provider, "", definition.group);
	name_for_tracefs("", marker->name, "", definition.event);
	definition.place = (char *)buffer_text(&place);
	definition.arguments = (char *)buffer_text(&arguments);
	TRY(buffer_check(&place));
	TRY(buffer_check(&arguments));
	return probe_definitions_add(definitions, &definition);
}

static bool read_marker(const struct elf_file *file, uint64_t base, struct cursor note,
			struct marker *marker)
{
	bool is_wide = file->header.e_ident[EI_CLASS] == ELFCLASS64;
	uint64_t words[3]; /* the address, the base and the semaphore, as first linked */

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		words[i] = is_wide ? cursor_u64(&note) : cursor_u32(&note);

	uint64_t shift = base ? base - words[1] : 0;

	marker->address = words[0] + shift;
	marker->semaphore = words[2] ? words[2] + shift : 0;
	marker->provider = cursor_string(&note);
	marker->name = cursor_string(&note);
	marker->arguments = cursor_string(&note);
	return !note.failed;
}

struct error *markers_list(struct image *image, probe_definitions *definitions)
{
	if (!image_is_user(image))
		return NULL;

	const struct elf_file *file = elf_code_file(image->code);
	uint64_t base = elf_file_section(file, ".stapsdt.base").header.sh_addr;
	Elf_Data *notes = elf_getdata(elf_file_section(file, ".note.stapsdt").handle, NULL);
	GElf_Nhdr header;
	size_t name;
	size_t contents;

	for (size_t at = 0; notes && (at = gelf_getnote(notes, at, &header, &name, &contents));) {
		struct cursor note = cursor_over((char *)notes->d_buf + contents, header.n_descsz);
		struct marker marker;

		if (header.n_type == NOTE_TYPE_MARKER && read_marker(file, base, note, &marker))
			TRY(add_marker(image, &marker, definitions));
	}
	return NULL;
}
