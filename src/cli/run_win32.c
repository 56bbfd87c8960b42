/* Starts a program on Windows or Wine with rhw's DLLs, and waits for it and its descendants. rhw_run.dll, inside the
 * program, reports each process that the program starts. */
#include "cli/run.h"
#ifdef _WIN32
#include "base/memory.h"
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include "cli/run_win32.h"
#include "preload/inject.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

enum { LONGEST_COMMAND = 32768, POLL_MILLISECONDS = 50, MESSAGE_PIPE_SIZE = 1 << 20 };

bool run_set_variable(const char *name, const char *value) {
    WCHAR *wide_name = path_to_wide(name), *wide_value = path_to_wide(value);
    bool is_set = wide_name && wide_value && SetEnvironmentVariableW(wide_name, wide_value);
    memory_free(wide_name);
    memory_free(wide_value);
    return is_set;
}

void run_add_absolute(Text *text, const char *path) {
    WCHAR *wide = path_to_wide(path), *absolute = wide ? _wfullpath(NULL, wide, 0) : NULL;
    if (absolute)
        path_from_wide(text, absolute);
    else
        text_add(text, path);
    memory_free(wide);
    free(absolute);
}

bool run_make_temporary_file(Text *path) {
    WCHAR folder[MAX_PATH + 1], file[MAX_PATH];
    if (!GetTempPathW(COUNT_OF(folder), folder) || !GetTempFileNameW(folder, L"rhw", 0, file)) return false;
    path_from_wide(path, file);
    return !path->failed;
}

int run_inject(const char *id) {
    HANDLE process = OpenProcess(PROCESS_ALL_ACCESS, FALSE, strtoul(id, NULL, 10));
    return process && inject_directly(process) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* Waiting */

typedef struct {
    HANDLE handle;
    bool is_first;
    WCHAR path[LONGEST_PATH];
} JobMember;

/* The program's processes that are still running, and the exit status so far. */
typedef struct {
    ARRAY_OF(JobMember) members;
    HANDLE job;      /* A job object, which ends all the processes if rhw.exe is killed. */
    HANDLE messages; /* The reading end of the pipe for children's messages. */
    DWORD status;    /* The first process's exit status or, if that is 0, that of the last process to outlive it. */
    bool has_first_ended, is_status_final;
} ProcessJob;

/* Creates a job object that kills its processes when it is closed. Their children don't join it automatically, since
 * Wine's desktop and consoles would be among them. */
static HANDLE make_job(void) {
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits);
    return job;
}

static void add_member(ProcessJob *processes, HANDLE process, bool is_first) {
    JobMember member = {process, is_first, L"a process"};
    QueryFullProcessImageNameW(process, 0, member.path, &(DWORD){LONGEST_PATH});
    AssignProcessToJobObject(processes->job, process);
    if (!ARRAY_PUSH(processes->members, member)) fputs("rhw: there is no memory to follow another process\n", stderr);
}

static void take_new_members(ProcessJob *processes) {
    for (size_t i = 0; i < RUN_NEW_PROCESSES; i++) {
        uint32_t handle = atomic_exchange(&run_state()->new_processes[i], 0);
        if (handle) add_member(processes, ULongToHandle(handle), false);
    }
}

static void relay_messages(const ProcessJob *processes) {
    char bytes[4096];
    DWORD size;
    while (PeekNamedPipe(processes->messages, NULL, 0, NULL, &size, NULL) && size &&
           ReadFile(processes->messages, bytes, MIN(size, sizeof bytes), &size, NULL))
        WriteFile(GetStdHandle(STD_ERROR_HANDLE), bytes, size, &size, NULL);
}

static bool has_ended(const JobMember *member) { return WaitForSingleObject(member->handle, 0) != WAIT_TIMEOUT; }

/* Records how a process ended. The status of a child that ends before the first process is ignored, unless the child
 * crashed. */
static void note_end(ProcessJob *processes, const JobMember *member) {
    DWORD status = EXIT_FAILURE;
    GetExitCodeProcess(member->handle, &status);
    if (!run_state()->ending) run_explain_status(member->path, status);
    if (member->is_first || (processes->has_first_ended && !processes->is_status_final)) processes->status = status;
    if (!member->is_first) return;
    processes->has_first_ended = true;
    processes->is_status_final = status != 0;
}

/* Records and removes the processes that have ended. The youngest go first, since a parent that waits for its child
 * ends after it. */
static void remove_ended_members(ProcessJob *processes) {
    for (size_t i = processes->members.count; i--;) {
        JobMember *member = &processes->members.items[i];
        if (!has_ended(member)) continue;
        note_end(processes, member);
        CloseHandle(member->handle);
        memmove(member, member + 1, (--processes->members.count - i) * sizeof *member);
    }
}

typedef struct {
    const ProcessJob *processes;
    RECT area;
} WindowSearch;

static BOOL CALLBACK add_window_area(HWND window, LPARAM parameter) {
    WindowSearch *search = (WindowSearch *)parameter;
    DWORD owner;
    RECT rect;
    GetWindowThreadProcessId(window, &owner);
    if (!IsWindowVisible(window) || IsIconic(window) || !GetWindowRect(window, &rect)) return TRUE;
    for (size_t i = 0; i < search->processes->members.count; i++)
        if (GetProcessId(search->processes->members.items[i].handle) == owner)
            UnionRect(&search->area, &search->area, &rect);
    return TRUE;
}

static void take_screenshot(const ProcessJob *processes) {
    WindowSearch search = {.processes = processes};
    EnumWindows(add_window_area, (LPARAM)&search);
    run_keep_screen(search.area);
}

static int wait_for_family(ProcessJob *processes) {
    RunState *run = run_state();
    uint64_t start = clock_nanoseconds();
    bool has_screenshot = false;
    while (processes->members.count) {
        if (run_is_overdue(start, 0)) run_state_end(ENDING_TIMEOUT);
        if (run->ending == ENDING_TIMEOUT && !has_screenshot) {
            take_screenshot(processes);
            has_screenshot = true;
        }
        for (size_t i = 0; run->ending && i < processes->members.count; i++)
            TerminateProcess(processes->members.items[i].handle, CONTROL_C_EXIT);
        run_show_progress(NULL);
        WaitForSingleObject(processes->members.items[0].handle, POLL_MILLISECONDS);

        /* A parent registers its child before it ends, so we must look for new children after we look for ended
         * processes, or we could miss the last child. Looking beforehand too lets a child that has already ended be
         * seen before its parent. */
        take_new_members(processes);
        remove_ended_members(processes);
        take_new_members(processes);
        relay_messages(processes);
    }
    return (int)processes->status;
}

/* Starting */

/* Returns what follows the first `count` words of our own command line. Passing that text on keeps the program's
 * arguments quoted as the user wrote them. Words are split as the C runtime splits them. */
static const WCHAR *skip_words(int count) {
    const WCHAR *next = GetCommandLineW();
    for (bool is_quoted = false; *next && count;) {
        size_t slashes = wcsspn(next, L"\\");
        next += slashes;
        is_quoted ^= *next == L'"' && slashes % 2 == 0;
        size_t spaces = is_quoted ? 0 : wcsspn(next, L" \t");
        count -= spaces > 0;
        next += spaces ? spaces : *next != 0;
    }
    return next;
}

/* Builds the program's command line, and returns false if it is too long. The line starts with the full Windows path,
 * from which many programs work out where their files are. */
static bool make_command(WCHAR command[LONGEST_COMMAND], const WCHAR *program, bool is_batch, char **arguments) {
    int count = 0;
    while (arguments[count]) count++;
    const WCHAR *rest = skip_words(__argc - count + 1);
    return _snwprintf(command, LONGEST_COMMAND - 1, is_batch ? L"cmd.exe /s /c \"\"%ls\"%ls%ls\"" : L"\"%ls\"%ls%ls",
                      program, *rest ? L" " : L"", rest) > 0;
}

static bool find_program(WCHAR program[LONGEST_PATH], const char *name, const char *folder) {
    Text path = {0};
    WCHAR *wide = path_to_wide(run_find_program(&path, name, folder) ? path.characters : name);
    bool is_found = wide && SearchPathW(NULL, wide, L".exe", LONGEST_PATH, program, NULL) - 1 < LONGEST_PATH - 1;
    memory_free(wide);
    text_free(&path);
    return is_found;
}

static bool has_dlls(int bits) {
    WCHAR path[LONGEST_PATH] = L"";
    _snwprintf(path, LONGEST_PATH - 1, L"%ls\\rhw_run.dll", inject_folder(bits));
    if (GetFileAttributesW(path) != INVALID_FILE_ATTRIBUTES) return true;
    fprintf(stderr, "rhw run: %ls is missing. Build the DLLs with `make windows`.\n", path);
    return false;
}

/* Returns whether this process's desktop is never shown, as is the case for a service such as a CI agent. */
static bool is_desktop_hidden(void) {
    USEROBJECTFLAGS flags;
    return GetUserObjectInformationW(GetProcessWindowStation(), UOI_FLAGS, &flags, sizeof flags, NULL) &&
           !(flags.dwFlags & WSF_VISIBLE);
}

static int start(WCHAR *command, const char *name, const char *folder) {
    RunState *run = run_state();
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    WCHAR *wide_folder = folder ? path_to_wide(folder) : NULL;
    inject_set_search_path(NULL);
    bool is_created =
        CreateProcessW(NULL, command, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, wide_folder, &startup, &child);
    if (!is_created) fprintf(stderr, "rhw run: cannot run %s: Windows error %lu\n", name, GetLastError());
    memory_free(wide_folder);
    if (!is_created) return EXIT_CANNOT_RUN;

    /* A batch file may run rhw.exe again, so save the outer rhw.exe's RunWaiter, and restore it when this run ends. */
    RunWaiter outer = run->waiter;
    ProcessJob processes = {.job = make_job()};
    HANDLE pipe = NULL;
    CreatePipe(&processes.messages, &pipe, NULL, MESSAGE_PIPE_SIZE);
    run->waiter = (RunWaiter){GetCurrentProcessId(), child.dwProcessId, HandleToULong(pipe)};
    run->is_unattended |= run_is_unattended(is_desktop_hidden());
    run->has_started = true;

    add_member(&processes, child.hProcess, true);
    inject_into(child.hProcess);
    ResumeThread(child.hThread);

    int status = wait_for_family(&processes);
    if (outer.process) run->waiter = outer;
    ARRAY_FREE(processes.members);
    return status;
}

int run_program(char **arguments, const char *folder) {
    static WCHAR command[LONGEST_COMMAND];
    WCHAR program[LONGEST_PATH];
    Text path = {0};
    if (find_program(program, arguments[0], folder)) path_from_wide(&path, program);
    bool is_batch = run_is_batch_file(text_string(&path));
    int bits = is_batch ? OWN_BITS : run_windows_bits(text_string(&path));
    text_free(&path);

    if (bits <= 0) {
        fprintf(stderr, "rhw run: %s is %s\n", arguments[0], bits ? "not found" : "not a Windows program for x86");
        return bits ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    if (!has_dlls(bits)) return EXIT_CANNOT_RUN;
    if (make_command(command, program, is_batch, arguments)) return start(command, arguments[0], folder);
    fputs("rhw run: the arguments are too long for Windows\n", stderr);
    return EXIT_CANNOT_RUN;
}
#endif
