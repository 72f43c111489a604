#include "symbols/linkage.h"

#include "base/cursor.h"

const char *linkage_interpreter(const struct elf_file *file, struct path *path)
{
	struct elf_section section = elf_file_section(file, ".interp");
	struct bytes bytes = elf_section_bytes(&section);
	struct cursor cursor = cursor_over(bytes.data, bytes.size);

	return path_format(path, "%s", cursor_string(&cursor))[0] ? path->text : NULL;
}

bool linkage_copies_to(const struct elf_file *file, uint64_t address)
{
	uint64_t copy = file->header.e_machine == EM_AARCH64 ? R_AARCH64_COPY : R_X86_64_COPY;
	GElf_Rela relocation;

	for (struct elf_section section = { 0 }; elf_file_next_section(file, &section);) {
		Elf_Data *entries = section.header.sh_type == SHT_RELA ?
					    elf_getdata(section.handle, NULL) :
					    NULL;

		for (int i = 0; entries && gelf_getrela(entries, i, &relocation); i++) {
			if (relocation.r_offset == address &&
			    GELF_R_TYPE(relocation.r_info) == copy)
				return true;
		}
	}
	return false;
}
