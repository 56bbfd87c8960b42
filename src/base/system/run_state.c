/* Maps the state that `rhw run` shares with a program's processes. */
#include "base/system/run_state.h"
#include "base/system/thread.h"
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static RunState own, *current = &own;

#ifdef _WIN32
#include <windows.h>

static WCHAR path[4096];

static void map_file(void) {
    if (GetEnvironmentVariableW(L"" RUN_STATE_VARIABLE, path, COUNT_OF(path)) - 1 >= COUNT_OF(path) - 1) return;
    HANDLE file = CreateFileW(path, GENERIC_READ | GENERIC_WRITE,
                              FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, NULL, OPEN_EXISTING, 0, NULL);
    if (file == INVALID_HANDLE_VALUE) return;

    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READWRITE, 0, 0, NULL);
    RunState *view = mapping ? MapViewOfFile(mapping, FILE_MAP_WRITE, 0, 0, sizeof *view) : NULL;
    if (view) current = view;
    if (mapping) CloseHandle(mapping);
    CloseHandle(file);
}

static FILE *open_for_update(void) { return _wfopen(path, L"r+b"); }
uint32_t run_state_thread(void) { return GetCurrentThreadId(); }
#else
#include <fcntl.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

static char path[PATH_MAX];

static void map_file(void) {
    const char *name = getenv(RUN_STATE_VARIABLE);
    if (!name || strlen(name) >= sizeof path) return;
    memcpy(path, name, strlen(name) + 1);
    int file = open(path, O_RDWR | O_CLOEXEC);
    if (file < 0) return;

    bool is_whole = lseek(file, 0, SEEK_END) >= (off_t)sizeof(RunState);
    void *view = is_whole ? mmap(NULL, sizeof(RunState), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    if (view != MAP_FAILED) current = view;
    close(file);
}

static FILE *open_for_update(void) { return fopen(path, "r+be"); }
uint32_t run_state_thread(void) { return (uint32_t)syscall(SYS_gettid); }
#endif

RunState *run_state(void) {
    static Once once;
    thread_once(&once, map_file);
    return current;
}

bool run_state_is_shared(void) { return run_state() != &own; }

/* Stores a note. Its last byte is never written, so it stays null-terminated even while two processes write it. */
void run_state_note(RunNote kind, const char *text) { strncpy(run_state()->notes[kind], text, RUN_NOTE_SIZE - 1); }

void run_state_end(RunEnding reason) {
    uint32_t none = ENDING_NONE;
    atomic_compare_exchange_strong(&run_state()->ending, &none, reason);
}

void run_state_keep_frame(const void *pixels, uint32_t width, uint32_t height, size_t pitch) {
    RunState *run = run_state();
    FILE *file = open_for_update();
    if (!file) return;

    bool is_written = !fseek(file, sizeof *run, SEEK_SET);
    bool is_packed = pitch == width * sizeof(uint32_t);
    for (uint32_t y = 0, rows = is_packed ? height : 1; is_written && y < height; y += rows)
        is_written = fwrite((const char *)pixels + y * pitch, width * sizeof(uint32_t), rows, file) == rows;
    if (fclose(file) || !is_written) return;
    run->last_frame_width = width;
    run->last_frame_height = height;
}
