/* The commands of `rhw`. Each gets its own name in argv[0], and returns the exit status. */
#pragma once

enum { EXIT_USAGE = 2 };

int cli_fxc(int argc, char **argv);
int cli_info(int argc, char **argv);
int cli_replay(int argc, char **argv);
int cli_run(int argc, char **argv);
int cli_view(int argc, char **argv);

typedef struct Replay Replay;
/* Opens a capture for a command. After a failure it prints the reason and returns null. */
Replay *cli_open_capture(const char *command, const char *path);
