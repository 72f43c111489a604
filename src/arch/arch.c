#include "arch/arch.h"

#include <string.h>

static const struct arch *const architectures[] = { &arch_x86_64, &arch_aarch64 };

const struct arch *arch_by_name(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(architectures); i++) {
		if (strcmp(architectures[i]->name, name) == 0)
			return architectures[i];
	}
	return NULL;
}

const struct arch *arch_by_machine(uint16_t elf_machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(architectures); i++) {
		if (architectures[i]->elf_machine == elf_machine)
			return architectures[i];
	}
	return NULL;
}
