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
#include "cli/run_posix.h"
#include "viewer/server.h"
#include <getopt.h>
#include <signal.h>
#include <stdlib.h>

typedef struct {
    const char *path;
    uint16_t port;
    bool opens_browser, wants_help;
} ViewOptions;

static int print_help(void) {
    puts("usage: rhw view [OPTIONS] FILE\n\n"
         "Opens a capture from `rhw run --capture FILE` in the browser, and serves it until Ctrl-C.\n"
         "Only this machine can connect, and only with the address that is printed.\n\n"
         "  --port N      Listen on that port, and not on any free one\n"
         "  --no-browser  Only print the address");
    return 0;
}

static bool refuse(const char *problem, const char *word) {
    fprintf(stderr, "rhw view: %s%s. `rhw view --help` explains the options.\n", problem, word);
    return false;
}

static bool read_port(const char *value, ViewOptions *options) {
    char *end;
    long port = strtol(value, &end, 10);
    options->port = (uint16_t)port;
    return (!*end && port >= 1 && port <= UINT16_MAX) || refuse("--port takes a number from 1 to 65535, not ", value);
}

static bool read_options(int argc, char **argv, ViewOptions *options) {
    static const struct option names[] = {{"port", required_argument, NULL, 'p'},
                                          {"no-browser", no_argument, NULL, 'n'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
    for (int letter; (letter = getopt_long(argc, argv, ":h", names, NULL)) != -1;) {
        if (letter == '?') return refuse("there is no option ", argv[optind - 1]);
        if (letter == ':') return refuse("a value must follow ", argv[optind - 1]);
        if (letter == 'p' && !read_port(optarg, options)) return false;
        if (letter == 'n') options->opens_browser = false;
        if (letter == 'h') options->wants_help = true;
    }
    options->path = argv[optind];
    return options->wants_help || optind == argc - 1 || refuse("name one capture", "");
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
    if (!read_options(argc, argv, &options)) return EXIT_USAGE;
    if (options.wants_help) return print_help();

    Replay *replay = cli_open_capture("view", options.path);
    if (!replay) return 1;
    int status = serve(replay, &options);
    replay_close(replay);
    return status;
}
#endif
