/* Runs a Windows program on Linux: prepares a display, a Wine prefix and Wine's variables, and starts rhw.exe there. */
#include "cli/run_posix.h"
#ifndef _WIN32
#include "base/system/file.h"
#include "base/memory.h"
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include <errno.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* The seconds that are added to --timeout before Wine is killed. rhw.exe enforces the timeout itself, so they matter
 * only if Wine hangs before rhw.exe runs. */
enum { START_GRACE = 60, PREFIX_GRACE = 300 };

static const char *variable_or(const char *name, const char *otherwise) {
    const char *value = getenv(name);
    return value && *value ? value : otherwise;
}

/* The display */

typedef struct {
    pid_t server; /* The Xvfb process that `rhw run` started, or 0 if it started none. */
    int idle_files;
} Display;

static void count_entry(void *count, const char *name) {
    (void)name;
    ++*(int *)count;
}

static int count_open_files(pid_t process) {
    char path[32];
    int count = 0;
    snprintf(path, sizeof path, "/proc/%d/fd", process);
    file_list(path, count_entry, &count);
    return count;
}

static void stop(pid_t child) {
    kill(child, SIGTERM);
    waitpid(child, NULL, 0);
}

/* Stops Xvfb once its clients have gone, or after three seconds. Wine's desktop outlives the program by a second, and
 * complains if its display goes first. */
static void stop_display(Display display) {
    enum { MOST_WAITS = 60, WAIT_NANOSECONDS = 50000000 };
    for (int i = 0; i < MOST_WAITS && count_open_files(display.server) > display.idle_files; i++)
        thread_sleep(WAIT_NANOSECONDS);
    stop(display.server);
}

/* Starts Xvfb, and sets DISPLAY. Xvfb picks a free display, and writes its number to a pipe once it is ready. */
static bool start_display(Display *display) {
    int ends[2];
    char file[16], name[16] = ":";
    pid_t server = 0;
    if (pipe(ends)) return false;
    snprintf(file, sizeof file, "%d", ends[1]);
    char *arguments[] = {"Xvfb",     "-displayfd", file, "-nolisten",    "tcp",
                         "-noreset", "-screen",    "0",  "1920x1080x24", NULL};
    int error = run_spawn(&server, arguments, true);
    close(ends[1]);

    size_t length = 1;
    while (!error && length < sizeof name - 1 && read(ends[0], name + length, 1) == 1 && name[length] != '\n') length++;
    close(ends[0]);
    name[length] = '\0';
    if (length > 1 && run_set_variable("DISPLAY", name)) {
        *display = (Display){server, count_open_files(server)};
        return true;
    }
    if (!error) stop(server);
    fprintf(stderr, "rhw run: there is no display, and Xvfb %s. On Debian or Ubuntu, install xvfb.\n",
            error ? "is missing" : "did not start");
    return false;
}

/* Returns whether DISPLAY is served by Xvfb, as under xvfb-run. An X server writes its process ID to a lock file that
 * is named after the display. */
static bool is_display_virtual(void) {
    const char *name = variable_or("DISPLAY", "");
    char path[64];
    Text id = {0}, command = {0};
    if (*name != ':') return false;

    snprintf(path, sizeof path, "/tmp/.X%ld-lock", strtol(name + 1, NULL, 10));
    file_read(path, 64, &id);
    snprintf(path, sizeof path, "/proc/%ld/comm", strtol(text_string(&id), NULL, 10));
    bool is_virtual = file_read(path, 64, &command) && !strcmp(text_string(&command), "Xvfb\n");
    text_free(&id);
    text_free(&command);
    return is_virtual;
}

/* Wine's variables */

/* Switches to a UTF-8 locale if the current one is ASCII, as in most containers. Wine converts file names and arguments
 * by the locale's character set. */
static void choose_utf8_locale(void) {
    locale_t locale = newlocale(LC_ALL_MASK, "", (locale_t)0);
    const char *characters = locale ? nl_langinfo_l(CODESET, locale) : "ASCII";
    if (strstr(characters, "ASCII") || !strcmp(characters, "ANSI_X3.4-1968")) run_set_variable("LC_ALL", "C.UTF-8");
    if (locale) freelocale(locale);
}

static void add_override(void *overrides, const char *name) {
    const char *extension = strrchr(name, '.');
    if (extension && !strcmp(extension, ".dll")) text_print(overrides, "%.*s=n,b;", (int)(extension - name), name);
}

/* Sets WINEDLLOVERRIDES, since Wine would prefer its own DLLs to ours. The last entry for a DLL wins, so the user's
 * entries go after ours for D3DX and the compiler, and before ours for the renderer. Wine's crash dialog is turned off,
 * because nobody would answer it. */
static bool set_overrides(const char *command) {
    Text folder = {0}, overrides = {0};
    text_add_bytes(&folder, command, (size_t)(strrchr(command, '/') - command));
    file_list(text_string(&folder), add_override, &overrides);
    text_print(&overrides, "%s%s;d3d8,d3d9,d3d10core,d3d11,dxgi=n,b", run_state()->is_unattended ? "winedbg.exe=;" : "",
               variable_or("WINEDLLOVERRIDES", ""));
    bool is_set = !overrides.failed && run_set_variable("WINEDLLOVERRIDES", overrides.characters);
    text_free(&folder);
    text_free(&overrides);
    return is_set;
}

/* Running Wine */

/* Waits for a Wine process. Wine forwards no signals, so the first signal asks rhw.exe through the shared state to end
 * the program, and only a second kills Wine. `activity` is null for rhw.exe. Otherwise it names a step of preparation,
 * which the first signal ends. */
static int wait_for_wine(pid_t wine, const char *activity) {
    uint64_t start = clock_nanoseconds();
    int wait_status = 0, received = 0;
    while (!waitpid(wine, &wait_status, WNOHANG)) {
        int number = run_take_signal(NULL);
        bool is_overdue = run_is_overdue(start, activity ? PREFIX_GRACE : START_GRACE);
        if (number || is_overdue) run_state_end(number ? ENDING_SIGNAL : ENDING_TIMEOUT);
        if (is_overdue || (number && (received || activity))) kill(wine, SIGKILL);
        if (number) received = number;
        run_show_progress(activity);
    }
    return received ? EXIT_SIGNALLED + received : run_exit_status(wait_status);
}

static int run_wine(char *const *arguments, int bits, const char *activity) {
    pid_t wine;
    int error = run_spawn(&wine, arguments, activity != NULL);
    if (!error) return wait_for_wine(wine, activity);
    if (error == ENOENT)
        fprintf(stderr, "rhw run: %s is missing. On Debian or Ubuntu, install wine and %s.\n", arguments[0],
                bits == 32 ? "wine32:i386" : "wine64");
    else
        fprintf(stderr, "rhw run: cannot run %s: %s\n", arguments[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

/* Creates the Wine prefix if it is missing, since Wine would do so silently, and stop to ask whether to download Mono
 * and Gecko. Returns 0, or the exit status if a signal or the timeout ended the run. Other failures show when the
 * program is started. */
static int make_prefix_if_missing(char *wine, int bits) {
    Text prefix = {0}, stamp = {0}, overrides = {0};
    if (variable_or("WINEPREFIX", NULL))
        text_add(&prefix, getenv("WINEPREFIX"));
    else
        text_print(&prefix, "%s/.wine", variable_or("HOME", ""));
    text_print(&stamp, "%s/drive_c", text_string(&prefix));
    text_print(&overrides, "WINEDLLOVERRIDES=mscoree,mshtml=;%s", variable_or("WINEDLLOVERRIDES", ""));

    int status = 0;
    if (!overrides.failed && *text_string(&prefix) == '/' && !file_exists(text_string(&stamp))) {
        fprintf(stderr, "rhw: making a Wine prefix in %s. This is done once, and can take a minute.\n",
                prefix.characters);
        file_make_folder(prefix.characters);
        char *arguments[] = {"env", overrides.characters, wine, "wineboot", "--init", NULL};
        status = run_wine(arguments, bits, "making a Wine prefix");
    }
    if (run_state()->ending == ENDING_TIMEOUT) {
        fputs("rhw run: Wine timed out while making its prefix\n", stderr);
        status = EXIT_CANNOT_RUN;
    }
    text_free(&prefix);
    text_free(&stamp);
    text_free(&overrides);
    return run_state()->ending ? status : 0;
}

/* Finds the rhw.exe of the program's word size. A batch file, for which `bits` is 0, can use either. */
static bool find_command(Text *command, int bits) {
    static const char advice[] = "Build it and the DLLs with `make windows`, before installing.";
    if (!bits && run_find_own_file(command, "win64/rhw.exe", NULL)) return true;
    return run_find_own_file(command, bits == 64 ? "win64/rhw.exe" : "win32/rhw.exe", advice);
}

static int run_command(char *command, const char *program, char **arguments, int bits, const char *folder) {
    Text wine = {0};
    const char *name = variable_or("WINE", "wine");
    if (strchr(name, '/'))
        run_add_absolute(&wine, name);
    else
        text_add(&wine, name);

    ARRAY_OF(char *) words = {0};
    char *start[] = {wine.characters, command, "run", "--", (char *)program};
    bool is_ready = !wine.failed;
    for (size_t i = 0; i < COUNT_OF(start); i++) is_ready &= ARRAY_PUSH(words, start[i]);
    for (size_t i = 0; arguments[i]; i++) is_ready &= ARRAY_PUSH(words, arguments[i + 1]);

    int status = is_ready ? make_prefix_if_missing(wine.characters, bits) : EXIT_CANNOT_RUN;
    if (!status)
        status =
            set_overrides(command) && run_enter_folder(folder) ? run_wine(words.items, bits, NULL) : EXIT_CANNOT_RUN;
    ARRAY_FREE(words);
    text_free(&wine);
    return status;
}

int run_under_wine(const char *program, char **arguments, int bits, const char *folder) {
    RunState *run = run_state();
    bool needs_display = !variable_or("DISPLAY", NULL) && !variable_or("WAYLAND_DISPLAY", NULL);
    run->is_unattended = run_is_unattended(needs_display || is_display_virtual());
    run_remove_preload();
    choose_utf8_locale();
    setenv("WINEDEBUG", "-all", 0);

    Text command = {0};
    Display display = {0};
    int status = EXIT_CANNOT_RUN;
    if (find_command(&command, bits) && (!needs_display || start_display(&display)))
        status = run_command(command.characters, program, arguments, bits, folder);
    if (display.server) stop_display(display);
    text_free(&command);

    /* Wine can fail without a word, and with any status. */
    if (!run->has_started && run->ending != ENDING_SIGNAL && status != EXIT_CANNOT_RUN && status != EXIT_NOT_FOUND) {
        fprintf(stderr, "rhw run: Wine did not start the program. It needs %s, and WINEDEBUG=err+all may say more.\n",
                bits == 32 ? "wine32:i386" : "wine64 and a 64-bit prefix");
        return EXIT_CANNOT_RUN;
    }
    return status;
}
#endif
