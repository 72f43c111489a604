/* What the dynamic loader will do with a program. */
#pragma once

#include "base/file.h"
#include "symbols/elf_file.h"

/* The loader's path, or NULL for a static program. */
const char *linkage_interpreter(const struct elf_file *file, struct path *path);
/* Whether the loader copies a library's variable to this address, which the library then uses too.
 */
bool linkage_copies_to(const struct elf_file *file, uint64_t address);
