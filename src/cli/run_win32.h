/* What rhw.exe can find out about a program that has failed, in run_clues.c. */
#pragma once
#include "cli/run.h"
#ifdef _WIN32
#include <windows.h>

/* If the exit status means a crash or a missing DLL, prints that and notes it in the shared RunState. */
void run_explain_status(const WCHAR *program, DWORD status);
/* Saves a screenshot of `area` in the run's shared state, or of the whole screen if the area is empty. */
void run_keep_screen(RECT area);
#endif
