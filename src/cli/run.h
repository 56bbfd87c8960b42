/* `rhw run`. run.c turns the options into environment variables and into requests in the shared state of
 * base/system/run_state.h. run_posix.c or run_win32.c starts the program and waits for all of its processes, and
 * run_outcome.c reports the result. On Linux, a Windows program is started by a second `rhw run`, which is rhw.exe
 * under Wine. That inner command has no options, shares the outer one's state, and leaves the report to the outer one.
 */
#pragma once
#include "base/text.h"

/* Exit statuses, with the meanings that shells and timeout(1) give them. */
enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* What run_posix.c and run_win32.c each supply. */

/* Runs the program until all of its processes have ended, and returns its exit status. `folder` is the one to start it
 * in, or null for the current one. */
int run_program(char **arguments, const char *folder);
bool run_set_variable(const char *name, const char *value);
/* Adds the absolute form of a path. */
void run_add_absolute(Text *text, const char *path);
/* Adds the path of a new, empty file. */
bool run_make_temporary_file(Text *path);
#ifdef _WIN32
/* `rhw.exe run --inject ID`, which preload/inject.c calls for a process of this word size. */
int run_inject(const char *id);
#endif

/* What run.c supplies to both platforms. */

/* Returns 32 or 64 if the file is a Windows program for x86, 0 for any other file, and -1 if it can't be read. */
int run_windows_bits(const char *path);
bool run_is_batch_file(const char *path);
/* Adds the program's absolute path, if it is a file here or else in `folder`, which may be null. */
bool run_find_program(Text *path, const char *program, const char *folder);
/* Whether nobody sees the display: what RHW_UNATTENDED says, or else yes under CI, or else `guess`. */
bool run_is_unattended(bool guess);
/* Whether the timeout has run out, counted from `start` on base/system/thread.h's clock and lengthened by `grace`
 * seconds. */
bool run_is_overdue(uint64_t start, uint32_t grace);

/* run_outcome.c */

/* Turns the progress line on. Only the outermost `rhw run` calls this. */
void run_start_progress(void);
/* Updates the progress line. Call it regularly while waiting. `activity` names a step of preparation, or is null while
 * the program itself runs. */
void run_show_progress(const char *activity);
/* Says how the run went, and returns the command's exit status. */
int run_report_outcome(int status, const char *state_path);
