/* The files that a command will run, or that a process is running. */
#pragma once

#include "base/file.h"
#include "capture/target/target.h"

typedef VEC(char *) path_list;

void path_list_deinit(path_list *paths);

/* The real path of what execvp() would run; NULL if there is none. */
const char *program_find(const char *command, struct path *path);
/* Whether the command names a file, even one that may not be run. */
bool program_exists(const char *command);

/*
 * Appends the files of a command or of a single process; nothing for other targets. A command's are
 * its program and the libraries that it is linked with. A process's are those whose code it has
 * mapped.
 */
MUST_USE struct error *target_list_files(const struct target *target, const char *command,
					 path_list *paths);
