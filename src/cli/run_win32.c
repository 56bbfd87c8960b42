/* Starts a program on Windows or Wine, with rhw's DLLs. It starts suspended, and they are put first among its imports,
 * by their full paths; a later request for one of their names gets the DLL that is already there. So nothing is copied
 * to its folder or to the system's. */
#include "cli/run.h"
#ifdef _WIN32
#include "base/memory.h"
#include <stdio.h>
#include <stdlib.h>
#include <windows.h>
#include <winternl.h>

/* d3d11 needs dxgi. D3DX stays the system's or the program's, which may have calls that rhw's lacks. */
static const char *const dll_names[] = {"dxgi.dll", "d3d11.dll", "d3d9.dll", "d3dcompiler_47.dll"};
enum { DLLS = COUNT_OF(dll_names), MOST_IMPORTS = 1024, LONGEST_PATH = 2 * MAX_PATH, GRANULE = 1 << 16 };

bool run_set_variable(const char *name, const char *value) { return !_putenv_s(name, value); }

void run_add_absolute(Text *text, const char *path) {
    char *absolute = _fullpath(NULL, path, 0);
    text_add(text, absolute ? absolute : path);
    free(absolute);
}

bool run_make_temporary_file(Text *path) {
    char folder[MAX_PATH + 1], file[MAX_PATH];
    if (!GetTempPathA(sizeof folder, folder) || !GetTempFileNameA(folder, "rhw", 0, file)) return false;
    text_add(path, file);
    return !path->failed;
}

bool run_add_own_folder(Text *folder) {
    char path[MAX_PATH] = "";
    const char *slash = GetModuleFileNameA(NULL, path, sizeof path - 1) ? strrchr(path, '\\') : NULL;
    if (slash) text_add_bytes(folder, path, (size_t)(slash - path));
    return slash;
}

typedef struct {
    IMAGE_THUNK_DATA lookups[DLLS][2], addresses[DLLS][2];
    char paths[DLLS][LONGEST_PATH];
    IMAGE_IMPORT_DESCRIPTOR descriptors[DLLS + MOST_IMPORTS];
} Imports;

static bool peek(HANDLE process, const void *address, void *bytes, size_t size) {
    return ReadProcessMemory(process, address, bytes, size, NULL);
}

static bool poke(HANDLE process, void *address, const void *bytes, size_t size) {
    DWORD protection;
    return VirtualProtectEx(process, address, size, PAGE_READWRITE, &protection) &&
           WriteProcessMemory(process, address, bytes, size, NULL) &&
           VirtualProtectEx(process, address, size, protection, &protection);
}

static char *find_image(HANDLE process) {
    typedef NTSTATUS NTAPI Query(HANDLE, PROCESSINFOCLASS, void *, ULONG, ULONG *);
    Query *query = (Query *)(void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "NtQueryInformationProcess");
    PROCESS_BASIC_INFORMATION information;
    void *words[3]; /* The third word of the process environment block is the image's address. */
    bool is_read = query && !query(process, ProcessBasicInformation, &information, sizeof information, NULL) &&
                   peek(process, information.PebBaseAddress, (void *)words, sizeof words);
    return is_read ? words[2] : NULL;
}

/* Imports are named by 32-bit offsets from the image, so the table must lie not far above it. */
static char *allocate_above(HANDLE process, char *image, size_t image_size) {
    for (size_t offset = ALIGN_UP(image_size, GRANULE); offset < INT32_MAX / 2; offset += GRANULE) {
        char *memory =
            VirtualAllocEx(process, image + offset, sizeof(Imports), MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
        if (memory) return memory;
    }
    return NULL;
}

/* Windows has a compiler of its own, and a program that brings one has been tested with that. */
static bool wants_compiler(const char *program) {
    char path[LONGEST_PATH];
    const char *name = program + strlen(program);
    while (name > program && name[-1] != '\\' && name[-1] != '/') name--;
    snprintf(path, sizeof path, "%.*s%s", (int)(name - program), program, dll_names[DLLS - 1]);
    return GetProcAddress(GetModuleHandleA("ntdll.dll"), "wine_get_version") &&
           GetFileAttributesA(path) == INVALID_FILE_ATTRIBUTES;
}

static bool add_imports(HANDLE process, const char *folder, size_t count) {
    static Imports imports;
    IMAGE_DOS_HEADER start;
    IMAGE_NT_HEADERS headers;
    char *image = find_image(process);
    if (!image || !peek(process, image, &start, sizeof start) ||
        !peek(process, image + start.e_lfanew, &headers, sizeof headers))
        return false;
    char *memory = allocate_above(process, image, headers.OptionalHeader.SizeOfImage);
    if (!memory) return false;
#define OFFSET_OF(member) (DWORD)(memory - image + ((char *)&imports.member - (char *)&imports))
    for (size_t i = 0; i < count; i++) {
        imports.lookups[i][0].u1.Ordinal = imports.addresses[i][0].u1.Ordinal = IMAGE_ORDINAL_FLAG | 1;
        snprintf(imports.paths[i], LONGEST_PATH, "%s\\%s", folder, dll_names[i]);
        imports.descriptors[i] = (IMAGE_IMPORT_DESCRIPTOR){.OriginalFirstThunk = OFFSET_OF(lookups[i]),
                                                           .Name = OFFSET_OF(paths[i]),
                                                           .FirstThunk = OFFSET_OF(addresses[i])};
    }
    IMAGE_DATA_DIRECTORY *directories = headers.OptionalHeader.DataDirectory,
                         *own = &directories[IMAGE_DIRECTORY_ENTRY_IMPORT];
    for (DWORD next = own->VirtualAddress; next; next += sizeof *imports.descriptors, count++) {
        if (count == COUNT_OF(imports.descriptors) ||
            !peek(process, image + next, &imports.descriptors[count], sizeof *imports.descriptors))
            return false;
        if (!imports.descriptors[count].Name) break;
    }
    *own = (IMAGE_DATA_DIRECTORY){OFFSET_OF(descriptors), (DWORD)((count + 1) * sizeof *imports.descriptors)};
    directories[IMAGE_DIRECTORY_ENTRY_BOUND_IMPORT] = (IMAGE_DATA_DIRECTORY){0};
    return WriteProcessMemory(process, memory, &imports, sizeof imports, NULL) &&
           poke(process, image + start.e_lfanew, &headers, sizeof headers);
}

/* The end of this command's own line, from the program's name on: it keeps the quoting, and any characters that the
 * code page lacks. Words are counted as the C runtime counts them. */
static WCHAR *find_command_line(int words_before) {
    WCHAR *next = GetCommandLineW();
    for (bool is_quoted = false; *next && words_before;) {
        size_t slashes = wcsspn(next, L"\\");
        next += slashes;
        is_quoted ^= *next == L'"' && slashes % 2 == 0;
        size_t spaces = is_quoted ? 0 : wcsspn(next, L" \t");
        words_before -= spaces > 0;
        next += spaces ? spaces : *next != 0;
    }
    return next;
}

static int wait_for(HANDLE process, const char *progress) {
    DWORD status = EXIT_FAILURE;
    const char *lifeline = getenv(RUN_LIFELINE);
    while (WaitForSingleObject(process, 200) == WAIT_TIMEOUT) {
        if (progress) run_show_progress(progress);
        if (lifeline && GetFileAttributesA(lifeline) == INVALID_FILE_ATTRIBUTES)
            TerminateProcess(process, CONTROL_C_EXIT);
    }
    GetExitCodeProcess(process, &status);
    if (status == STATUS_DLL_NOT_FOUND)
        fputs("rhw: the program needs a DLL that is missing. Under Wine, WINEDEBUG=err+module names it.\n", stderr);
    else if (status >> 28 == 0xc && status != CONTROL_C_EXIT)
        fprintf(stderr, "rhw: the program crashed, with exception 0x%08lx\n", status);
    return (int)status;
}

/* `folder` is where the DLLs are, or null to add none. The job ends the program if this command is killed. */
static int start(const WCHAR *application, WCHAR *command_line, const char *program, const char *folder,
                 const char *progress) {
    STARTUPINFOW startup = {.cb = sizeof startup};
    PROCESS_INFORMATION child;
    if (!CreateProcessW(application, command_line, NULL, NULL, TRUE, CREATE_SUSPENDED, NULL, NULL, &startup, &child)) {
        fprintf(stderr, "rhw run: cannot run %s: Windows error %lu\n", program, GetLastError());
        return EXIT_CANNOT_RUN;
    }
    HANDLE job = CreateJobObjectW(NULL, NULL);
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits = {
        .BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK};
    if (SetInformationJobObject(job, JobObjectExtendedLimitInformation, &limits, sizeof limits))
        AssignProcessToJobObject(job, child.hProcess);
    if (folder && !add_imports(child.hProcess, folder, DLLS - !wants_compiler(program))) {
        fprintf(stderr, "rhw run: cannot give %s the DLLs (Windows error %lu). Copy them beside it instead.\n", program,
                GetLastError());
        TerminateProcess(child.hProcess, EXIT_CANNOT_RUN);
    }
    ResumeThread(child.hThread);
    return wait_for(child.hProcess, progress);
}

int run_program(char **arguments, const char *progress) {
    char program[MAX_PATH];
    int count = 0,
        bits = SearchPathA(NULL, arguments[0], ".exe", sizeof program, program, NULL) - 1 < sizeof program - 1
                   ? run_windows_bits(program)
                   : -1;
    if (bits <= 0) {
        fprintf(stderr, "rhw run: %s is %s\n", arguments[0], bits ? "not found" : "not a Windows program for x86");
        return bits ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
    }
    while (arguments[count]) count++;
    Text folder = {0};
    WCHAR other[LONGEST_PATH];
    int status = EXIT_CANNOT_RUN;
    if (bits == 8 * sizeof(void *)) {
        if (run_add_own_folder(&folder))
            status = start(NULL, find_command_line(__argc - count), program, folder.characters, progress);
    } else if (run_find_dlls(&folder, bits)) {
        /* Only a process of the same word size can rewrite its imports. */
        text_add(&folder, "\\rhw.exe");
        if (MultiByteToWideChar(CP_ACP, 0, text_string(&folder), -1, other, COUNT_OF(other)))
            status = start(other, GetCommandLineW(), program, NULL, progress);
    }
    text_free(&folder);
    return status;
}
#endif
