/* `rhw view` serves a capture to the browser, until it is interrupted. */
#include "cli/commands.h"

#include <stdio.h>

#ifdef _WIN32
int cli_view(int argc, char **argv) {
    (void)argc, (void)argv;
    fputs(
        "rhw view: the viewer is not built for Windows. Open the capture with the Linux command, in WSL for example.\n",
        stderr);
    return 1;
}

#else
#include "cli/options.h"
#include "cli/run_posix.h"
#include "viewer/server.h"
#include <signal.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    uint16_t port;
    bool opens_browser;
} ViewOptions;

static const Option known_options[] = {
    {"--port", " N", NULL, "Listen on that port, and not on any free one"},
    {"--no-browser", "", NULL, "Only print the address"},
};

static int print_help(const OptionSet *set) {
    puts("usage: rhw view [OPTIONS] FILE\n\n"
         "Opens a capture from `rhw run --capture FILE` in the browser, and serves it until Ctrl-C.\n"
         "Only this machine can connect, and only with the address that is printed.\n");
    options_print_help(set);
    return 0;
}

static bool apply_option(void *context, const Option *option, const char *value) {
    ViewOptions *options = context;
    if (!*option->value) {
        options->opens_browser = false;
        return true;
    }

    char *end;
    long port = strtol(value, &end, 10);
    options->port = (uint16_t)port;
    return (!*end && port >= 1 && port <= UINT16_MAX) ||
           options_refuse("view", "--port takes a number from 1 to 65535, not ", value);
}

static bool is_set(const char *variable) {
    const char *value = getenv(variable);
    return value && *value;
}

/* The browser runs in the background, so that Ctrl-C leaves it open. */
static void open_browser(char *url) {
    if (!is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY")) return;
    pid_t child;
    int error = run_spawn(&child, (char *[]){"xdg-open", url, NULL}, true);
    if (error)
        fprintf(stderr, "rhw view: cannot start xdg-open (%s), so open the address yourself.\n", strerror(error));
}

static volatile sig_atomic_t is_interrupted;

static void note_interruption(int number) {
    (void)number;
    is_interrupted = true;
}

static int serve(Replay *replay, const ViewOptions *options) {
    const char *slash = strrchr(options->path, '/');
    Server server;
    Status status = server_start(&server, replay, slash ? slash + 1 : options->path, options->port);
    if (status_failed(status)) {
        if (options->port)
            fprintf(stderr, "rhw view: cannot serve on port %u: %s\n", options->port, status.message);
        else
            fprintf(stderr, "rhw view: cannot serve: %s\n", status.message);
        return 1;
    }

    /* The handler runs once, so a second Ctrl-C ends even a long query. */
    struct sigaction action = {.sa_handler = note_interruption, .sa_flags = SA_RESETHAND};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    puts(server.url);
    fflush(stdout);
    fputs("rhw view: the capture is at that address until you press Ctrl-C.\n", stderr);
    if (options->opens_browser) open_browser(server.url);

    /* The wait has a limit because a signal may reach one of the renderer's threads instead of this one. */
    while (!is_interrupted) server_answer(&server, 500);
    server_stop(&server);
    return 0;
}

int cli_view(int argc, char **argv) {
    ViewOptions options = {.opens_browser = true};
    const OptionSet set = {"view", known_options, COUNT_OF(known_options), apply_option, &options};
    if (argc == 2 && !strcmp(argv[1], "--help")) return print_help(&set);
    options.path = options_read_around_capture(&set, argv + 1);
    if (!options.path) return EXIT_USAGE;

    Replay *replay = cli_open_capture("view", options.path);
    if (!replay) return 1;
    int status = serve(replay, &options);
    replay_close(replay);
    return status;
}
#endif
