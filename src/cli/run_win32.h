/* What rhw.exe can find out about a program that has failed, in run_clues.c. */
#pragma once
#include "cli/run.h"
#ifdef _WIN32
#include <windows.h>

/* If the exit status is that of a crash or of a missing DLL, says so and notes it in the run's state. */
void run_explain_status(const WCHAR *program, DWORD status);
/* Keeps that part of the screen in the run's state, or all of it if the part is empty. */
void run_keep_screen(RECT area);
#endif
