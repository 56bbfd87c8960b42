/* `rhw run`. run.c turns its options into settings in the environment and wishes in the shared state of
 * base/system/run_state.h. The platform's half starts the program and waits for all of its processes. run_outcome.c
 * then tells how it went.
 *
 * On Linux, a Windows program is started by a second `rhw run`: rhw.exe under Wine. That one has no options, joins the
 * state of the first, and leaves the telling to it. */
#pragma once
#include "base/text.h"

/* As shells and timeout(1) have them. */
enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* The platform's half: run_posix.c or run_win32.c. */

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

/* What both halves use, in run.c. */

/* 32 or 64 for a Windows program for x86, 0 for any other file that can be read, and otherwise -1. */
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

/* Only the `rhw run` that made the state calls this, and only it shows progress. */
void run_begin_telling(void);
/* The platform's half calls this now and then while it waits. `activity` is what is going on, or null for the program
 * itself. */
void run_show_progress(const char *activity);
/* Says how the run went, and returns the command's exit status. */
int run_sum_up(int status, const char *state_path);
