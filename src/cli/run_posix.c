/* Starts a program on Linux: a native one as it is, and a Windows one through Wine and rhw.exe. */
#include "cli/run.h"
#ifndef _WIN32
#include "base/file.h"
#include "base/memory.h"
#include "base/thread.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SIGNALLED = 128 };

bool run_set_variable(const char *name, const char *value) { return !setenv(name, value, 1); }

void run_add_absolute(Text *text, const char *path) {
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    text_print(text, "%s%s%s", folder ? folder : "", folder ? "/" : "", path);
    free(folder);
}

bool run_make_temporary_file(Text *path) {
    const char *folder = getenv("TMPDIR");
    run_add_absolute(path, folder && *folder ? folder : "/tmp");
    text_add(path, "/rhw-XXXXXX");
    int file = path->failed ? -1 : mkstemp(path->characters);
    return file >= 0 && !close(file);
}

bool run_add_own_folder(Text *folder) {
    char *path = realpath("/proc/self/exe", NULL);
    if (path) text_add_bytes(folder, path, (size_t)(strrchr(path, '/') - path));
    free(path);
    return path;
}

/* The signals that are passed on are blocked here, and taken in turn while waiting. */
static sigset_t taken_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) sigaddset(&signals, numbers[i]);
    return signals;
}

/* Returns 0, or the error. What runs in the background gets a process group of its own, out of Ctrl-C's reach. */
static int spawn(pid_t *child, char *const *arguments, bool is_in_background) {
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_t actions;
    sigset_t none;
    sigemptyset(&none);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | (is_in_background ? POSIX_SPAWN_SETPGROUP : 0));
    posix_spawn_file_actions_init(&actions);
    for (int file = 0; is_in_background && file <= STDERR_FILENO; file++)
        posix_spawn_file_actions_addopen(&actions, file, "/dev/null", O_RDWR, 0);
    int error = posix_spawnp(child, arguments[0], &actions, &attributes, arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&attributes);
    return error;
}

/* Wine passes no signal on. So rhw.exe ends its program when this file goes, and only a second signal is sent. */
static Text lifeline;

static int wait_for(pid_t child, const char *progress) {
    sigset_t signals = taken_signals();
    int status = 0, ending = 0;
    while (!waitpid(child, &status, WNOHANG)) {
        siginfo_t info;
        int number = sigtimedwait(&signals, &info, &(struct timespec){.tv_nsec = 200000000});
        bool is_passed_on = number > 0 && number != SIGCHLD;
        if (is_passed_on && lifeline.length) {
            if (remove(lifeline.characters)) kill(child, SIGKILL);
            ending = number;
        } else if (is_passed_on &&
                   info.si_code != SI_KERNEL) { /* What the terminal sends reaches the program anyway. */
            kill(child, number);
        }
        if (number == SIGINT) fputs("rhw: interrupted\n", stderr);
        if (number < 0 && progress) run_show_progress(progress);
    }
    if (ending) return SIGNALLED + ending;
    if (WIFEXITED(status)) return WEXITSTATUS(status);
    if (WTERMSIG(status) != SIGINT)
        fprintf(stderr, "rhw: the program was ended by a signal: %s\n", strsignal(WTERMSIG(status)));
    return SIGNALLED + WTERMSIG(status);
}

/* `package` is what to install if it is missing, or null for the user's own program. */
static int run_to_end(char *const *arguments, const char *package, const char *progress) {
    pid_t child;
    int error = spawn(&child, arguments, false);
    if (!error) return wait_for(child, progress);
    if (error == ENOENT && package)
        fprintf(stderr, "rhw run: %s is missing. On Debian or Ubuntu, install %s.\n", arguments[0], package);
    else if (error == ENOENT && !access(arguments[0], F_OK))
        fprintf(stderr, "rhw run: %s is not on the path. Write ./%s for the one here.\n", arguments[0], arguments[0]);
    else
        fprintf(stderr, "rhw run: cannot run %s: %s\n", arguments[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static void stop(pid_t child) {
    kill(child, SIGTERM);
    waitpid(child, NULL, 0);
}

static int count_open_files(pid_t process) {
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    DIR *folder = opendir(path);
    int count = 0;
    while (folder && readdir(folder)) count++;
    if (folder) closedir(folder);
    return count;
}

/* Wine's desktop outlives the program by a second, and complains if its display goes first. */
static void stop_display(pid_t server, int idle_files) {
    enum { MOST_WAITS = 60, WAIT_NANOSECONDS = 50000000 };
    for (int i = 0; i < MOST_WAITS && count_open_files(server) > idle_files; i++) thread_sleep(WAIT_NANOSECONDS);
    stop(server);
}

/* Xvfb picks a free display, and writes its number once it is ready. Returns its process, or 0. */
static pid_t start_display(void) {
    int ends[2];
    char file[16], display[16] = ":";
    pid_t server = 0;
    if (pipe(ends)) return 0;
    snprintf(file, sizeof file, "%d", ends[1]);
    char *arguments[] = {"Xvfb",     "-displayfd", file, "-nolisten",    "tcp",
                         "-noreset", "-screen",    "0",  "1920x1080x24", NULL};
    int error = spawn(&server, arguments, true);
    close(ends[1]);
    size_t length = 1;
    while (!error && length < sizeof display - 1 && read(ends[0], display + length, 1) == 1 && display[length] != '\n')
        length++;
    close(ends[0]);
    display[length] = '\0';
    if (length > 1 && run_set_variable("DISPLAY", display)) return server;
    if (!error) stop(server);
    fprintf(stderr, "rhw run: there is no display, and Xvfb %s. On Debian or Ubuntu, install xvfb.\n",
            error ? "is missing" : "did not start");
    return 0;
}

static bool is_set(const char *variable) { return getenv(variable) && *getenv(variable); }

/* Wine takes the last word on each DLL. With no one to answer it, a dialog about a crash would wait for ever. */
static bool set_wine_variables(bool has_own_display) {
    Text overrides = {0};
    const char *earlier = getenv("WINEDLLOVERRIDES");
    text_print(&overrides, "%s;d3d9,d3d11,dxgi,d3dcompiler_47=n,b%s", earlier ? earlier : "",
               has_own_display ? ";winedbg.exe=" : "");
    bool is_done = !overrides.failed && run_set_variable("WINEDLLOVERRIDES", overrides.characters) &&
                   !setenv("WINEDEBUG", "-all", 0);
    text_free(&overrides);
    return is_done;
}

static int run_under_wine(char **program, int bits, const char *progress) {
    Text launcher = {0}, path = {0};
    ARRAY_OF(char *) arguments = {0};
    bool needs_display = !is_set("DISPLAY") && !is_set("WAYLAND_DISPLAY");
    bool is_ready = run_find_dlls(&launcher, bits) && set_wine_variables(needs_display) &&
                    run_make_temporary_file(&lifeline) && run_set_variable(RUN_LIFELINE, lifeline.characters);

    text_add(&launcher, "/rhw.exe");
    run_add_absolute(&path, program[0]);
    char *start[] = {is_set("WINE") ? getenv("WINE") : "wine", launcher.characters, "run", "--", path.characters};
    for (size_t i = 0; i < COUNT_OF(start); i++) is_ready &= start[i] && ARRAY_PUSH(arguments, start[i]);
    do is_ready &= ARRAY_PUSH(arguments, *++program);
    while (*program);
    pid_t display = is_ready && needs_display ? start_display() : 0;
    int status = EXIT_CANNOT_RUN, idle_files = display ? count_open_files(display) : 0;
    if (is_ready && (display || !needs_display))
        status = run_to_end(arguments.items, bits == 32 ? "wine and wine32:i386" : "wine and wine64", progress);
    if (display) stop_display(display, idle_files);
    remove(text_string(&lifeline));
    text_free(&lifeline);
    ARRAY_FREE(arguments);
    text_free(&launcher);
    text_free(&path);
    return status;
}

int run_program(char **arguments, const char *progress) {
    sigset_t signals = taken_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    int bits = run_windows_bits(arguments[0]);
    return bits > 0 ? run_under_wine(arguments, bits, progress) : run_to_end(arguments, NULL, progress);
}
#endif
