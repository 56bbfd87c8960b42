/* Runs a Linux program, and waits for all that descend from it. This command adopts their orphans, so a launcher that
 * starts a game in the background and exits doesn't end the run. */
#include "cli/run_posix.h"
#ifndef _WIN32
#include "base/system/file.h"
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* The environment variable that records which entry `rhw run` has added to LD_PRELOAD. */
#define PRELOAD_VARIABLE "RHW_PRELOAD"

bool run_set_variable(const char *name, const char *value) { return !setenv(name, value, 1); }

void run_add_absolute(Text *text, const char *path) {
    char *folder = *path == '/' ? NULL : getcwd(NULL, 0);
    if (folder && !strcmp(path, "."))
        text_add(text, folder);
    else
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

bool run_enter_folder(const char *folder) {
    if (!folder) return true;
    char *absolute = realpath(folder, NULL);
    bool is_entered = absolute && !chdir(absolute) && run_set_variable("PWD", absolute);
    if (!is_entered) fprintf(stderr, "rhw run: cannot start in %s: %s\n", folder, strerror(errno));
    free(absolute);
    return is_entered;
}

bool run_find_own_file(Text *path, const char *name, const char *advice) {
    /* Where our files lie relative to this command: in a build tree, when installed, and in a subproject's build tree.
     */
    static const char *const folders[] = {"", "/../lib/rhw", "/.."};
    char *own = realpath("/proc/self/exe", NULL);
    if (own) *strrchr(own, '/') = 0;

    bool is_found = false;
    for (size_t i = 0; own && !is_found && i < COUNT_OF(folders); i++) {
        path->length = 0;
        text_print(path, "%s%s/%s", own, folders[i], name);
        is_found = file_exists(text_string(path));
    }
    if (!is_found && advice) fprintf(stderr, "rhw run: %s is not in %s. %s\n", name, own ? own : "its folder", advice);
    free(own);
    return is_found;
}

/* The signals that this command blocks, and then receives one at a time while it waits for the program. */
static sigset_t taken_signals(void) {
    static const int numbers[] = {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(numbers); i++) sigaddset(&signals, numbers[i]);
    return signals;
}

int run_take_signal(bool *is_from_terminal) {
    sigset_t signals = taken_signals();
    siginfo_t info;
    int number = sigtimedwait(&signals, &info, &(struct timespec){.tv_nsec = 100000000});
    if (number <= 0 || number == SIGCHLD) return 0;
    if (number == SIGINT) fputs("rhw: interrupted\n", stderr);
    if (is_from_terminal) *is_from_terminal = info.si_code == SI_KERNEL;
    return number;
}

int run_spawn(pid_t *child, char *const *arguments, bool is_in_background) {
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

int run_exit_status(int wait_status) {
    if (WIFEXITED(wait_status)) return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    if (number != SIGINT && !run_state()->ending) {
        char note[RUN_NOTE_SIZE];
        snprintf(note, sizeof note, "the program was ended by a signal: %s", strsignal(number));
        fprintf(stderr, "rhw: %s\n", note);
        run_state_note(NOTE_CRASH, note);
    }
    return EXIT_SIGNALLED + number;
}

/* Returns the ID of a process's parent, or 0 if the process doesn't exist. */
static pid_t parent_of(pid_t process) {
    char path[32];
    Text status = {0};
    snprintf(path, sizeof path, "/proc/%d/stat", process);
    /* The line is "ID (NAME) STATE PARENT ...", and the name may hold anything. */
    const char *name_end = file_read(path, 4096, &status) ? strrchr(text_string(&status), ')') : NULL;
    pid_t parent = name_end && strlen(name_end) > 4 ? (pid_t)strtol(name_end + 4, NULL, 10) : 0;
    text_free(&status);
    return parent;
}

static void signal_if_descendant(void *number, const char *name) {
    pid_t process = (pid_t)strtol(name, NULL, 10), ancestor = process > 0 ? parent_of(process) : 0;
    while (ancestor > 0 && ancestor != getpid()) ancestor = parent_of(ancestor);
    if (ancestor > 0) kill(process, *(const int *)number);
}

static void signal_descendants(int number) { file_list("/proc", signal_if_descendant, &number); }

/* What `rhw run` knows of the program's processes while it waits for them to end. */
typedef struct {
    pid_t first; /* The process that we started, or 0 once it has ended. */
    int status;  /* The first process's exit status or, if that is 0, that of the last process to outlive it. */
    bool is_status_final, is_interrupted;
    uint64_t first_end_time, ending_time;
} ProcessTree;

/* Reaps the child processes that have ended, and updates the exit status. Returns whether any process is left. */
static bool collect_ended(ProcessTree *tree) {
    int wait_status;
    pid_t ended;
    while ((ended = waitpid(-1, &wait_status, WNOHANG)) > 0) {
        if (ended == tree->first) {
            tree->first = 0;
            tree->first_end_time = clock_nanoseconds();
            tree->status = run_exit_status(wait_status);
            tree->is_status_final = tree->status != 0;
        } else if (!tree->first && !tree->is_status_final) {
            tree->status = run_exit_status(wait_status);
        }
    }
    return !ended;
}

/* Forwards a signal to the first process, which may handle it and go on. If the signal ends that process, its
 * descendants are ended too. */
static void pass_signal_on(ProcessTree *tree) {
    bool is_from_terminal = false;
    int number = run_take_signal(&is_from_terminal);
    if (!number) return;
    if (tree->first && !is_from_terminal) kill(tree->first, number);
    if (!tree->first && !is_from_terminal) signal_descendants(number);
    if (number == SIGUSR1 || number == SIGUSR2) return;

    tree->is_interrupted = true;
    if (!tree->first && !tree->is_status_final) {
        tree->status = EXIT_SIGNALLED + number;
        tree->is_status_final = true;
    }
}

/* Ends all of the program's processes: SIGTERM first, and SIGKILL for those left after two seconds. */
static void end_processes(ProcessTree *tree) {
    if (!tree->ending_time) {
        tree->ending_time = clock_nanoseconds();
        signal_descendants(SIGTERM);
    } else if (clock_nanoseconds() - tree->ending_time > 2000000000) {
        signal_descendants(SIGKILL);
    }
}

/* Tells the user, once, that other processes still run three seconds after the first has ended. A launcher may have
 * started a service that never ends. */
static void mention_long_wait(ProcessTree *tree) {
    if (!tree->first_end_time || clock_nanoseconds() - tree->first_end_time < 3000000000) return;
    fputs("rhw: the program has ended; waiting for the processes that it started\n", stderr);
    tree->first_end_time = 0;
}

static int wait_for_family(pid_t first) {
    RunState *run = run_state();
    ProcessTree tree = {.first = first};
    uint64_t start = clock_nanoseconds();
    while (collect_ended(&tree)) {
        if (run_is_overdue(start, 0)) run_state_end(ENDING_TIMEOUT);
        if (tree.is_interrupted && !tree.first) run_state_end(ENDING_SIGNAL);
        if (run->ending)
            end_processes(&tree);
        else
            mention_long_wait(&tree);
        run_show_progress(NULL);
        pass_signal_on(&tree);
    }
    if (tree.is_interrupted) run_state_end(ENDING_SIGNAL);
    return tree.status;
}

void run_remove_preload(void) {
    const char *entry = getenv(PRELOAD_VARIABLE), *list = getenv("LD_PRELOAD");
    const char *found = entry && list ? strstr(list, entry) : NULL;
    if (!found) return;
    Text rest = {0};
    text_print(&rest, "%.*s%s", (int)(found - list), list, found + strlen(entry));
    run_set_variable("LD_PRELOAD", text_string(&rest));
    text_free(&rest);
}

static bool preload_fixed_clock(void) {
    Text path = {0}, list = {0};
    bool is_done = run_find_own_file(&path, "librhw_run.so", "--fixed-clock needs it.");

    /* LD_PRELOAD cannot spell a space or a colon, so such a path is given as a file that this command keeps open. */
    if (is_done && strpbrk(path.characters, " :")) {
        int file = open(path.characters, O_RDONLY | O_CLOEXEC);
        path.length = 0;
        text_print(&path, "/proc/%d/fd/%d", getpid(), file);
    }
    if (is_done) {
        run_remove_preload();
        const char *earlier = getenv("LD_PRELOAD");
        text_print(&list, "%s%s%s", earlier ? earlier : "", earlier ? ":" : "", path.characters);
        is_done = !list.failed && run_set_variable("LD_PRELOAD", list.characters) &&
                  run_set_variable(PRELOAD_VARIABLE, path.characters);
    }
    /* GCC's address sanitizer refuses to start behind a preloaded library, though this one does it no harm. */
    setenv("ASAN_OPTIONS", "verify_asan_link_order=0", 0);
    text_free(&path);
    text_free(&list);
    return is_done;
}

static int run_natively(char **arguments, const char *folder) {
    RunState *run = run_state();
    if ((run->clock_rate && !preload_fixed_clock()) || !run_enter_folder(folder)) return EXIT_CANNOT_RUN;
    run->keeps_last_frame = run->timeout_milliseconds != 0;
    prctl(PR_SET_CHILD_SUBREAPER, 1);

    pid_t child;
    int error = run_spawn(&child, arguments, false);
    if (!error) {
        run->has_started = true;
        return wait_for_family(child);
    }
    if (error == ENOENT && !strchr(arguments[0], '/') && file_exists(arguments[0]))
        fprintf(stderr, "rhw run: %s is not on the path. Write ./%s for the one here.\n", arguments[0], arguments[0]);
    else
        fprintf(stderr, "rhw run: cannot run %s: %s\n", arguments[0], strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int run_program(char **arguments, const char *folder) {
    sigset_t signals = taken_signals();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    signal(SIGCHLD, SIG_DFL); /* If SIGCHLD was inherited as ignored, children would leave no exit status. */

    Text program = {0};
    bool is_file = run_find_program(&program, arguments[0], folder);
    int bits = is_file ? run_windows_bits(program.characters) : -1, status;
    if (bits > 0 || (!bits && run_is_batch_file(program.characters))) {
        status = run_under_wine(program.characters, arguments, bits, folder);
    } else {
        /* As in a shell, a name without a slash is looked for on the path. */
        if (is_file && folder && strchr(arguments[0], '/')) arguments[0] = program.characters;
        status = run_natively(arguments, folder);
    }
    text_free(&program);
    return status;
}
#endif
