/* `rhw run`. run.c turns the options into environment variables and into requests in the shared state of
 * base/system/run_state.h. run_posix.c or run_win32.c starts the program and waits for all of its processes, and
 * run_outcome.c reports the result. On Linux, a Windows program is started by a second `rhw run`, which is rhw.exe
 * under Wine. That inner command has no options, shares the outer one's state, and leaves the report to the outer one.
 */
#pragma once
#include "base/text.h"

/* Exit statuses, with the meanings that shells and timeout(1) give them. */
enum { EXIT_TIMED_OUT = 124, EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_SIGNALLED = 128 };

/* run_posix.c and run_win32.c each define the following functions. */

/* Runs the program until all of its processes have ended, and returns its exit status. `folder` is the one to start it
 * in, or null for the current one. */
int run_program(char **arguments, const char *folder);
bool run_set_variable(const char *name, const char *value);
/* Appends the absolute form of `path` to `text`. */
void run_add_absolute(Text *text, const char *path);
/* Creates an empty temporary file, and appends its path to `path`. */
bool run_make_temporary_file(Text *path);
#ifdef _WIN32
/* Carries out `rhw.exe run --inject ID`, which makes that process load rhw_run.dll. preload/inject.c runs it for a
 * process whose word size differs from the caller's. */
int run_inject(const char *id);
#endif

/* run.c defines the following functions for both platforms. */

/* Returns 32 or 64 if the file is a Windows program for x86, 0 for any other file, and -1 if it can't be read. */
int run_windows_bits(const char *path);
bool run_is_batch_file(const char *path);
/* Appends the program's absolute path to `path`, and returns true, if it is a file in the current folder or else in
 * `folder`, which may be null. */
bool run_find_program(Text *path, const char *program, const char *folder);
/* Returns whether nobody is watching the display. RHW_UNATTENDED decides if it is set. Otherwise the result is true
 * under CI, and `guess` elsewhere. */
bool run_is_unattended(bool guess);
/* Returns whether the time that --timeout allows, plus `grace` seconds, has passed since `start`, a value of
 * clock_nanoseconds(). */
bool run_is_overdue(uint64_t start, uint32_t grace);

/* run_outcome.c defines the following functions. */

/* Turns the progress line on. Only the outermost `rhw run` calls this. */
void run_start_progress(void);
/* Updates the progress line. Call it regularly while waiting. `activity` names a step of preparation, or is null while
 * the program itself runs. */
void run_show_progress(const char *activity);
/* Says that so many frames are saved, or as expected, if the settings asked for that. */
void run_report_kept_frames(uint32_t count);
/* Says how the run went, and returns the command's exit status. */
int run_report_outcome(int status, const char *state_path);
