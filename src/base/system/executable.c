#include "base/system/executable.h"

#ifdef _WIN32
#include <windows.h>

void *executable_copy(const void *code, size_t size) {
    void *copy = VirtualAlloc(NULL, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
    if (!copy) return NULL;
    memcpy(copy, code, size);

    DWORD before;
    if (VirtualProtect(copy, size, PAGE_EXECUTE_READ, &before) &&
        FlushInstructionCache(GetCurrentProcess(), copy, size))
        return copy;
    executable_free(copy, size);
    return NULL;
}

void executable_free(void *code, size_t size) {
    (void)size;
    VirtualFree(code, 0, MEM_RELEASE);
}

size_t executable_footprint(size_t size) {
    SYSTEM_INFO system;
    GetSystemInfo(&system);
    return ALIGN_UP(size, system.dwAllocationGranularity);
}
#else
#include <sys/mman.h>
#include <unistd.h>

void *executable_copy(const void *code, size_t size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy == MAP_FAILED) return NULL;
    memcpy(copy, code, size);
    __builtin___clear_cache(copy, copy + size);

    if (!mprotect(copy, size, PROT_READ | PROT_EXEC)) return copy;
    executable_free(copy, size);
    return NULL;
}

void executable_free(void *code, size_t size) { munmap(code, size); }

size_t executable_footprint(size_t size) { return ALIGN_UP(size, (size_t)sysconf(_SC_PAGESIZE)); }
#endif
