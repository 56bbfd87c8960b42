/* Rewrites a suspended process's imports, and sets the DLL search path. inject.h says why. */
#include "preload/inject.h"
#ifdef _WIN32
#include "base/log.h"
#include "base/memory.h"
#include "base/system/thread.h"
#include <stdio.h>
#include <winternl.h>

/* The DLLs to add to the process's imports, in the order of loading. A loader skips a DLL from which nothing is
 * imported, so each names one export. */
static const struct {
    const WCHAR *file;
    const char *function;
} preloaded[] = {{L"rhw_run.dll", "rhw_preloaded"},   {L"dxgi.dll", "CreateDXGIFactory"},
                 {L"d3d11.dll", "D3D11CreateDevice"}, {L"d3d10core.dll", "D3D10CoreCreateDevice"},
                 {L"d3d9.dll", "Direct3DCreate9"},    {L"d3d8.dll", "Direct3DCreate8"}};
enum { PRELOADED = COUNT_OF(preloaded), MOST_IMPORTS = 1024, SETTINGS_LENGTH = 16384, ALLOCATION_GRANULE = 1 << 16 };

#define MARKER "rhw's imports"

/* The block of memory that is written into a new process. The process's import directory is then pointed at
 * `descriptors`. */
typedef struct {
    IMAGE_THUNK_DATA lookups[PRELOADED][2], addresses[PRELOADED][2];
    struct {
        WORD hint;
        char name[30];
    } functions[PRELOADED];
    char paths[PRELOADED][LONGEST_PATH];
    WCHAR settings[SETTINGS_LENGTH]; /* The RHW_ variables, laid out as an environment block. */
    char marker[16];
    IMAGE_IMPORT_DESCRIPTOR descriptors[PRELOADED + MOST_IMPORTS];
} Imports;

static WCHAR own_folder[LONGEST_PATH], other_folder[LONGEST_PATH];

/* Finds the folder that this module is in, and the one for the other word size: win32 and win64 lie side by side, in a
 * build tree and in a package alike. */
static void find_folders(void) {
    extern IMAGE_DOS_HEADER __ImageBase;
    GetModuleFileNameW((HMODULE)&__ImageBase, own_folder, LONGEST_PATH - 1);
    GetLongPathNameW(own_folder, own_folder, LONGEST_PATH - 1);
    WCHAR *slash = wcsrchr(own_folder, L'\\');
    if (slash) *slash = 0;
    _snwprintf(other_folder, LONGEST_PATH - 1, L"%.*ls%ls", (int)(path_file_name(own_folder) - own_folder), own_folder,
               OWN_BITS == 64 ? L"win32" : L"win64");
}

const WCHAR *inject_folder(int bits) {
    static Once once;
    thread_once(&once, find_folders);
    return bits == OWN_BITS ? own_folder : other_folder;
}

bool inject_is_renderer(const WCHAR *name) {
    for (size_t i = 1; i < PRELOADED; i++)
        if (!_wcsicmp(name, preloaded[i].file)) return true;
    return false;
}

/* Sets the DLL search path to `folder` and then rhw's folders for both word sizes, since a child's size isn't known in
 * advance, and a loader skips a DLL of the wrong size. SetDllDirectory takes the current folder off the path, so that
 * is put back if `folder` is null. */
bool inject_set_search_path(const WCHAR *folder) {
    WCHAR path[4 * LONGEST_PATH] = L"";
    int length =
        _snwprintf(path, COUNT_OF(path) - 1, L"%ls%ls%ls;%ls%ls", folder ? folder : L"", folder && *folder ? L";" : L"",
                   inject_folder(OWN_BITS), inject_folder(OWN_BITS == 64 ? 32 : 64), folder ? L"" : L";.");
    return SetDllDirectoryW(length > 0 ? path : folder);
}

static bool read_from(HANDLE process, const void *address, void *bytes, size_t size) {
    return ReadProcessMemory(process, address, bytes, size, NULL);
}

static bool write_protected(HANDLE process, void *address, const void *bytes, size_t size) {
    DWORD protection;
    return VirtualProtectEx(process, address, size, PAGE_READWRITE, &protection) &&
           WriteProcessMemory(process, address, bytes, size, NULL) &&
           VirtualProtectEx(process, address, size, protection, &protection);
}

/* ProcessBlock is the start of Windows' PEB, and ProcessStrings the end of RTL_USER_PROCESS_PARAMETERS. Both name
 * members that the headers leave out. */
typedef struct {
    void *flags, *mutant;
    char *image;
    void *loader;
    RTL_USER_PROCESS_PARAMETERS *parameters;
} ProcessBlock;
typedef struct {
    UNICODE_STRING dll_path, program, command_line;
    WCHAR *environment;
} ProcessStrings;

static bool read_process_block(HANDLE process, ProcessBlock *block) {
    typedef NTSTATUS NTAPI Query(HANDLE, PROCESSINFOCLASS, void *, ULONG, ULONG *);
    Query *query = (Query *)(void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "NtQueryInformationProcess");
    PROCESS_BASIC_INFORMATION information;
    return query && !query(process, ProcessBasicInformation, &information, sizeof information, NULL) &&
           read_from(process, information.PebBaseAddress, block, sizeof *block);
}

/* Returns a copy of another process's environment, which the caller frees with memory_free, or null on failure. */
static WCHAR *read_environment(HANDLE process, const WCHAR *environment) {
    MEMORY_BASIC_INFORMATION region;
    if (!VirtualQueryEx(process, environment, &region, sizeof region)) return NULL;
    size_t size = (size_t)((const char *)region.BaseAddress + region.RegionSize - (const char *)environment);
    WCHAR *copy = memory_zeroed(1, size + 2 * sizeof *copy);
    if (copy) read_from(process, environment, copy, size);
    return copy;
}

static const WCHAR *find_path_variable(const WCHAR *environment) {
    for (; environment && *environment; environment += wcslen(environment) + 1)
        if (!_wcsnicmp(environment, L"PATH=", 5)) return environment + 5;
    return L"";
}

/* Writes a DLL search path that includes rhw's folder into a suspended Wine process's parameters, where Wine looks for
 * its first imports. Unlike Windows, Wine doesn't pass SetDllDirectory's folder on to a child. */
static bool write_search_path(HANDLE process, const ProcessBlock *block) {
    enum { LONGEST_SEARCH_PATH = 32000 };
    ProcessStrings strings, *remote = CONTAINER_OF(&block->parameters->ImagePathName, ProcessStrings, program);
    WCHAR program[LONGEST_PATH] = L"", windows[MAX_PATH] = L"";
    if (!read_from(process, remote, &strings, sizeof strings) ||
        !read_from(process, strings.program.Buffer, program, MIN(strings.program.Length, sizeof program - 2)))
        return false;
    GetWindowsDirectoryW(windows, MAX_PATH);

    WCHAR *environment = read_environment(process, strings.environment);
    WCHAR *path = memory_zeroed(LONGEST_SEARCH_PATH, sizeof *path);
    if (path)
        _snwprintf(path, LONGEST_SEARCH_PATH - 1, L"%.*ls;%ls;%ls\\system32;%ls\\system;%ls;.;%ls",
                   (int)(path_file_name(program) - program), program, inject_folder(OWN_BITS), windows, windows,
                   windows, find_path_variable(environment));
    USHORT size = path ? (USHORT)((wcslen(path) + 1) * sizeof *path) : 0;
    UNICODE_STRING string = {size - sizeof *path, size,
                             VirtualAllocEx(process, NULL, size, MEM_COMMIT, PAGE_READWRITE)};
    bool is_written = string.Buffer && WriteProcessMemory(process, string.Buffer, path, size, NULL) &&
                      WriteProcessMemory(process, &remote->dll_path, &string, sizeof string, NULL);
    memory_free(environment);
    memory_free(path);
    return is_written;
}

/* Allocates an Imports block in the process, or returns null. Imports are found by 32-bit offsets from the executable's
 * image, so the block must lie not far above it. */
static char *allocate_above(HANDLE process, char *image, size_t image_size) {
    for (size_t offset = ALIGN_UP(image_size, ALLOCATION_GRANULE); offset < INT32_MAX / 2;
         offset += ALLOCATION_GRANULE) {
        char *memory =
            VirtualAllocEx(process, image + offset, sizeof(Imports), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        if (memory) return memory;
    }
    return NULL;
}

static bool copy_if_ascii(char *narrow, const WCHAR *wide) {
    size_t i = 0;
    for (; wide[i] && wide[i] < 0x80; i++) narrow[i] = (char)wide[i];
    narrow[i] = 0;
    return !wide[i];
}

/* Writes the DLL's full path as an import's name, which must be ASCII. If even the folder's short name is not, only the
 * file name is written, and the search path finds the DLL. */
static void name_import(char name[LONGEST_PATH], const WCHAR *file) {
    WCHAR path[LONGEST_PATH] = L"", short_folder[LONGEST_PATH] = L"";
    _snwprintf(path, LONGEST_PATH - 1, L"%ls\\%ls", inject_folder(OWN_BITS), file);
    if (copy_if_ascii(name, path)) return;

    if (GetShortPathNameW(inject_folder(OWN_BITS), short_folder, LONGEST_PATH) - 1 < LONGEST_PATH - 1)
        _snwprintf(path, LONGEST_PATH - 1, L"%ls\\%ls", short_folder, file);
    if (!copy_if_ascii(name, path)) copy_if_ascii(name, file);
}

static void copy_settings(WCHAR settings[SETTINGS_LENGTH]) {
    WCHAR *environment = GetEnvironmentStringsW();
    size_t used = 0;
    for (const WCHAR *entry = environment; entry && *entry; entry += wcslen(entry) + 1) {
        size_t size = wcslen(entry) + 1;
        if (wcsncmp(entry, L"RHW_", 4) != 0 || used + size >= SETTINGS_LENGTH) continue;
        memcpy(settings + used, entry, size * sizeof *entry);
        used += size;
    }
    FreeEnvironmentStringsW(environment);
}

/* Fills in the import descriptors for rhw's DLLs, the RHW_ variables and the marker. `base` is where `imports` will lie
 * in the process, as an offset from its image. */
static void describe_preloaded(Imports *imports, DWORD base) {
#define OFFSET_OF(member) (base + (DWORD)((char *)&imports->member - (char *)imports))
    for (size_t i = 0; i < PRELOADED; i++) {
        name_import(imports->paths[i], preloaded[i].file);
        snprintf(imports->functions[i].name, sizeof imports->functions[i].name, "%s", preloaded[i].function);
        imports->lookups[i][0].u1.AddressOfData = imports->addresses[i][0].u1.AddressOfData = OFFSET_OF(functions[i]);
        imports->descriptors[i] = (IMAGE_IMPORT_DESCRIPTOR){.OriginalFirstThunk = OFFSET_OF(lookups[i]),
                                                            .Name = OFFSET_OF(paths[i]),
                                                            .FirstThunk = OFFSET_OF(addresses[i])};
    }
    copy_settings(imports->settings);
    memcpy(imports->marker, MARKER, sizeof MARKER);
}

/* Appends the program's own import descriptors and their terminator to rhw's. Returns how many there are in all, or 0
 * on failure. */
static size_t append_descriptors(Imports *imports, HANDLE process, const char *image, DWORD first) {
    if (!first) return PRELOADED + 1;
    const IMAGE_IMPORT_DESCRIPTOR *next = (const IMAGE_IMPORT_DESCRIPTOR *)(image + first);
    for (size_t count = PRELOADED; count < COUNT_OF(imports->descriptors); count++) {
        if (!read_from(process, next++, &imports->descriptors[count], sizeof *next)) return 0;
        if (!imports->descriptors[count].Name) return count + 1;
    }
    return 0;
}

static bool write_imports(HANDLE process, char *image) {
    IMAGE_DOS_HEADER start;
    IMAGE_NT_HEADERS headers;
    if (!read_from(process, image, &start, sizeof start) ||
        !read_from(process, image + start.e_lfanew, &headers, sizeof headers) ||
        headers.OptionalHeader.Magic != IMAGE_NT_OPTIONAL_HDR_MAGIC)
        return false;
    char *memory = allocate_above(process, image, headers.OptionalHeader.SizeOfImage);
    Imports *imports = memory ? memory_zeroed(1, sizeof *imports) : NULL;
    if (!imports) return false;

    IMAGE_DATA_DIRECTORY *directories = headers.OptionalHeader.DataDirectory;
    DWORD base = (DWORD)(memory - image);
    describe_preloaded(imports, base);
    size_t count =
        append_descriptors(imports, process, image, directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress);
    directories[IMAGE_DIRECTORY_ENTRY_IMPORT] =
        (IMAGE_DATA_DIRECTORY){OFFSET_OF(descriptors), (DWORD)(count * sizeof *imports->descriptors)};
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};

    bool is_written = count && WriteProcessMemory(process, memory, imports, sizeof *imports, NULL) &&
                      write_protected(process, image + start.e_lfanew, &headers, sizeof headers);
    memory_free(imports);
    return is_written;
}

bool inject_directly(HANDLE process) {
    ProcessBlock block;
    bool is_wine = GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version");
    return read_process_block(process, &block) && (!is_wine || write_search_path(process, &block)) &&
           write_imports(process, block.image);
}

static bool inject_through_other_command(HANDLE process) {
    WCHAR command[LONGEST_PATH + 64] = L"";
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION helper;
    _snwprintf(command, COUNT_OF(command) - 1, L"\"%ls\\rhw.exe\" run --inject %lu",
               inject_folder(OWN_BITS == 64 ? 32 : 64), GetProcessId(process));
    if (!CreateProcessW(NULL, command, NULL, NULL, FALSE, DETACHED_PROCESS, NULL, NULL, &startup, &helper))
        return false;

    DWORD status = EXIT_FAILURE;
    WaitForSingleObject(helper.hProcess, INFINITE);
    GetExitCodeProcess(helper.hProcess, &status);
    CloseHandle(helper.hProcess);
    CloseHandle(helper.hThread);
    return !status;
}

void inject_into(HANDLE process) {
    BOOL is_wow64 = FALSE, is_own_wow64 = FALSE;
    IsWow64Process(process, &is_wow64);
    IsWow64Process(GetCurrentProcess(), &is_own_wow64);
    if (is_wow64 == is_own_wow64 ? inject_directly(process) : inject_through_other_command(process)) return;

    WCHAR path[LONGEST_PATH] = L"a process";
    QueryFullProcessImageNameW(process, 0, path, &(DWORD){LONGEST_PATH});
    log_error("cannot put rhw_run.dll into %ls, so its clocks, message boxes and children are left alone",
              path_file_name(path));
}

const IMAGE_IMPORT_DESCRIPTOR *image_imports(const void *image) {
    const char *start = image;
    const IMAGE_NT_HEADERS32 *headers = (const void *)(start + ((const IMAGE_DOS_HEADER *)image)->e_lfanew);
    const IMAGE_DATA_DIRECTORY *directories = headers->OptionalHeader.Magic == IMAGE_NT_OPTIONAL_HDR32_MAGIC
                                                  ? headers->OptionalHeader.DataDirectory
                                                  : ((const IMAGE_NT_HEADERS64 *)headers)->OptionalHeader.DataDirectory;
    DWORD offset = directories[IMAGE_DIRECTORY_ENTRY_IMPORT].VirtualAddress;
    return offset ? (const void *)(start + offset) : NULL;
}

void inject_restore_settings(void) {
    const IMAGE_IMPORT_DESCRIPTOR *descriptors = image_imports(GetModuleHandleW(NULL));
    if (!descriptors) return;
    Imports *imports = CONTAINER_OF(descriptors, Imports, descriptors);
    if (memcmp(imports->marker, MARKER, sizeof MARKER) != 0) return;

    for (WCHAR *name = imports->settings; *name;) {
        WCHAR *value = wcschr(name, L'=');
        *value++ = 0;
        if (!GetEnvironmentVariableW(name, NULL, 0)) SetEnvironmentVariableW(name, value);
        name = value + wcslen(value) + 1;
    }
}
#endif
