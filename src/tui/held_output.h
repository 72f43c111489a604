/*
 * Keeps a workload off the terminal while a screen has it. Those of its standard streams that would
 * be the terminal are replaced: it reads nothing, and the end of what it writes is shown
 * afterwards.
 *
 *     held_output_divert(&held);  fork the workload;  held_output_collect(held);
 */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

struct held_output;

/* Points our own streams away, for a child to inherit. It starts no thread. */
MUST_USE struct error *held_output_divert(struct held_output **held);
/* Takes our streams back, and starts to collect. */
MUST_USE struct error *held_output_collect(struct held_output *held);
/* Writes what was kept to standard error. Call it after the screen and the workload have ended. */
void held_output_destroy(struct held_output *held);
DEFINE_OWNED(held_output);
