/* Compresses records into COMPRESSED records, which together form one zstd stream. */
#pragma once

#include "base/buffer.h"

#define PACK_DEFAULT_LEVEL 1
#define PACK_MAX_LEVEL 22

struct packer;

MUST_USE struct error *packer_create(unsigned level, struct packer **packer);
void packer_destroy(struct packer *packer);

/* Holds nothing back: all of `records` can be unpacked from what has been appended so far. */
MUST_USE struct error *packer_pack(struct packer *packer, struct bytes records, struct buffer *out);
