/* What rhw.exe can find out about a program that has failed, in run_clues.c. */
#pragma once
#include "cli/run.h"
#ifdef _WIN32
#include <windows.h>

/* If the exit status is that of a crash or of a missing DLL, says so and notes it in the run's state. */
void run_explain_status(const WCHAR *program, DWORD status);
/* Saves that area of the screen in the run's shared state, or the whole screen if the area is empty. */
void run_keep_screen(RECT area);
#endif
