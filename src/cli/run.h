/* `rhw run`: its options become settings in the environment, and the platform's half starts the program. */
#pragma once
#include "base/text.h"

/* The variable that names a file whose removal tells rhw.exe to end its program. */
#define RUN_LIFELINE "RHW_LIFELINE"

/* As shells have them. */
enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127 };

/* Runs the program to its end, with `progress` as RHW_PROGRESS's file, and returns its exit status. */
int run_program(char **arguments, const char *progress);
/* The platform's half calls this now and then while it waits. */
void run_show_progress(const char *progress);

/* These are the platform's too. */
bool run_set_variable(const char *name, const char *value);
/* Adds the absolute form of a path. */
void run_add_absolute(Text *text, const char *path);
/* Adds the path of a new, empty file. */
bool run_make_temporary_file(Text *path);
/* Adds the folder that holds this command. */
bool run_add_own_folder(Text *folder);

/* 32 or 64 for a Windows program for x86, 0 for any other file that can be read, and otherwise -1. */
int run_windows_bits(const char *path);
/* Adds the folder with the DLLs and rhw.exe of that word size, or says where it looked and gives false. */
bool run_find_dlls(Text *folder, int bits);
