/* Hooks CreateProcess and its relatives, which ShellExecute, system() and cmd.exe all use. Each child starts suspended,
 * gets rhw's DLLs, and is reported to the rhw.exe that waits for the program. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "base/system/run_state.h"
#include "preload/inject.h"
#include <fcntl.h>
#include <io.h>
#include <stdatomic.h>
#include <stdio.h>

/* Puts a child's handle on the list that the waiting rhw.exe collects. rhw.exe empties the list many times a second, so
 * a full list means only a short wait, unless rhw.exe has ended. */
static void hand_over(HANDLE child) {
    enum { RETRY_MILLISECONDS = 10 };
    RunState *run = run_state();
    HANDLE waiter = OpenProcess(PROCESS_DUP_HANDLE | SYNCHRONIZE, FALSE, run->waiter.process), copy;
    if (!waiter) return;

    bool is_done = !DuplicateHandle(GetCurrentProcess(), child, waiter, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS);
    while (!is_done) {
        for (size_t i = 0; !is_done && i < RUN_NEW_PROCESSES; i++)
            is_done = atomic_compare_exchange_strong(&run->new_processes[i], &(uint32_t){0}, HandleToULong(copy));
        if (!is_done) is_done = WaitForSingleObject(waiter, RETRY_MILLISECONDS) != WAIT_TIMEOUT;
    }
    CloseHandle(waiter);
}

/* Gives a new, suspended child rhw's DLLs and lets it run. Under Wine the child may be a Linux program, which has no
 * handle and is left alone. */
static BOOL follow(BOOL is_created, const PROCESS_INFORMATION *child, DWORD flags) {
    if (!is_created || !child->hProcess) return is_created;
    DWORD error = GetLastError();
    hand_over(child->hProcess);
    inject_into(child->hProcess);
    if (!(flags & CREATE_SUSPENDED)) ResumeThread(child->hThread);
    SetLastError(error);
    return is_created;
}

/* Defines the replacements for CreateProcess and CreateProcessAsUser, in their A or their W form. */
#define CREATE_PROCESS_HOOKS(suffix, Character, letter) \
    static BOOL WINAPI create_process_##suffix(const Character *program, Character *command, \
                                               SECURITY_ATTRIBUTES *process, SECURITY_ATTRIBUTES *thread, \
                                               BOOL inherits, DWORD flags, void *environment, const Character *folder, \
                                               STARTUPINFO##letter *startup, PROCESS_INFORMATION *child) { \
        BOOL is_created = CreateProcess##letter(program, command, process, thread, inherits, flags | CREATE_SUSPENDED, \
                                                environment, folder, startup, child); \
        return follow(is_created, child, flags); \
    } \
    static BOOL WINAPI create_process_as_user_##suffix( \
        HANDLE user, const Character *program, Character *command, SECURITY_ATTRIBUTES *process, \
        SECURITY_ATTRIBUTES *thread, BOOL inherits, DWORD flags, void *environment, const Character *folder, \
        STARTUPINFO##letter *startup, PROCESS_INFORMATION *child) { \
        BOOL is_created = CreateProcessAsUser##letter(user, program, command, process, thread, inherits, \
                                                      flags | CREATE_SUSPENDED, environment, folder, startup, child); \
        return follow(is_created, child, flags); \
    }

CREATE_PROCESS_HOOKS(a, char, A)
CREATE_PROCESS_HOOKS(w, WCHAR, W)

/* WinExec needs its own replacement: the real one calls CreateProcess inside kernel32, whose imports are not hooked. */
static UINT WINAPI win_exec(const char *command, UINT show) {
    enum { SUCCESS = 33, LAST_ERROR = 31, START_MILLISECONDS = 30000 };
    STARTUPINFOA startup = {.cb = sizeof startup, .dwFlags = STARTF_USESHOWWINDOW, .wShowWindow = (WORD)show};
    PROCESS_INFORMATION child;
    if (!create_process_a(NULL, (char *)command, NULL, NULL, FALSE, 0, NULL, NULL, &startup, &child))
        return GetLastError() <= LAST_ERROR ? GetLastError() : ERROR_BAD_FORMAT;

    WaitForInputIdle(child.hProcess, START_MILLISECONDS);
    CloseHandle(child.hProcess);
    CloseHandle(child.hThread);
    return SUCCESS;
}

/* Redirects rhw's messages in a child process to the waiting rhw.exe, since a child often has no standard error, or a
 * console that vanishes with it. Only msvcrt's stderr is moved, which rhw's DLLs print through. A file or pipe that the
 * launcher chose stays. */
void children_send_messages_to_waiter(void) {
    enum { ERROR_DESCRIPTOR = 2 };
    const RunWaiter *waiter = &run_state()->waiter;
    HANDLE own = GetStdHandle(STD_ERROR_HANDLE), pipe;
    bool is_lost = GetFileType(own) == FILE_TYPE_UNKNOWN || GetConsoleMode(own, &(DWORD){0});
    if (!is_lost || GetCurrentProcessId() == waiter->first_child) return;

    HANDLE process = OpenProcess(PROCESS_DUP_HANDLE, FALSE, waiter->process);
    if (!process) return;
    bool has_pipe = DuplicateHandle(process, ULongToHandle(waiter->message_pipe), GetCurrentProcess(), &pipe, 0, FALSE,
                                    DUPLICATE_SAME_ACCESS);
    CloseHandle(process);

    /* stderr gets a new descriptor, since replacing number 2 would close the handle that other C runtimes use. A
     * process with no standard handles gives out 0 and 1 first, so those are skipped. */
    int descriptor = has_pipe ? _open_osfhandle((intptr_t)pipe, _O_WRONLY | _O_TEXT) : -1;
    while (descriptor >= 0 && descriptor < ERROR_DESCRIPTOR) descriptor = _dup(descriptor);
    if (descriptor < 0) return;
    stderr->_file = descriptor;
    setvbuf(stderr, NULL, _IONBF, 0);
}

void children_add_hooks(void) {
    static const Hook hooks[] = {
        {"CreateProcessA", (void *)create_process_a},
        {"CreateProcessW", (void *)create_process_w},
        {"CreateProcessAsUserA", (void *)create_process_as_user_a},
        {"CreateProcessAsUserW", (void *)create_process_as_user_w},
        {"WinExec", (void *)win_exec},
    };
    hooks_add(hooks, COUNT_OF(hooks), FOR_ALL_MODULES);
}
#endif
