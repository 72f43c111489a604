/* Where the functions of a stripped binary begin and end, which its .eh_frame still tells. */
#pragma once

#include "symbols/address_ranges.h"
#include "symbols/elf_file.h"

MUST_USE struct error *function_ranges_load(const struct elf_file *file, address_ranges *ranges);
