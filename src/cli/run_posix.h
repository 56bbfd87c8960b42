/* What run_posix.c, which runs Linux programs, shares with run_wine.c, which runs Windows ones. */
#pragma once
#include "cli/run.h"
#ifndef _WIN32
#include <sys/types.h>

/* Starts a process, and returns 0 or an errno value. A background process gets no terminal, and its own process group
 * so that Ctrl-C doesn't reach it. */
int run_spawn(pid_t *child, char *const *arguments, bool is_in_background);
/* Waits briefly, and returns any signal that this command received meanwhile, or 0. A signal from the terminal has
 * reached the program too, so it must not be forwarded. */
int run_take_signal(bool *is_from_terminal);
/* Turns a status from waitpid into one to exit with. */
int run_exit_status(int wait_status);
/* Changes to the folder, unless that is null. Prints the reason if it fails. */
bool run_enter_folder(const char *folder);
/* Sets `path` to that of a file that comes with the rhw command. If the file is missing, returns false, and prints
 * `advice` unless that is null. */
bool run_find_own_file(Text *path, const char *name, const char *advice);
/* Takes librhw_run.so out of LD_PRELOAD, if an enclosing `rhw run --fixed-clock` has put it there. */
void run_remove_preload(void);

/* Runs a Windows program under Wine, and returns its exit status. `program` is the absolute form of arguments[0], and
 * `bits` is 32, 64, or 0 for a batch file. */
int run_under_wine(const char *program, char **arguments, int bits, const char *folder);
#endif
