/* What every harness needs. libFuzzer drives them, and so does damage.c. */
#pragma once

#include "base/cleanup.h"
#include "base/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* For what no input may bring about. */
#define REQUIRE(condition) ((condition) ? (void)0 : abort())

/* Puts the input in a file that lasts until the descriptor is closed. */
int input_as_file(const uint8_t *data, size_t size, struct path *path);
/* Inputs may be refused, but a small one must not use up the memory. */
void allow_refusal(struct error *error);
