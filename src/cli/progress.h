/* A line on a terminal that shows how far a command has come, once it has taken a second. */
#pragma once

#include "stream/source.h"

/* Gives what a reader is to keep up to date, or NULL if nothing will be shown. */
struct reading_progress *progress_start(void);
/* Takes the line away. Call it before anything else is written to the terminal. */
void progress_stop(void);
