/* Finds the modules of the process, and rewrites their tables of imported addresses. */
#include "preload/hooks.h"
#ifdef _WIN32
#include "preload/inject.h"
#include <psapi.h>
#include <winternl.h>

enum { MOST_TABLES = 8, MOST_MODULES_AT_START = 1024 };

static struct {
    const Hook *hooks;
    size_t count;
    HookScope scope;
} tables[MOST_TABLES];
static size_t table_count;

void hooks_add(const Hook *table, size_t count, HookScope scope) {
    tables[table_count].hooks = table;
    tables[table_count].count = count;
    tables[table_count++].scope = scope;
}

/* Whether the name starts with any of `prefixes`, a list that ends with a null. Case is ignored. */
static bool starts_with_any(const WCHAR *name, const WCHAR *const *prefixes) {
    for (; *prefixes; prefixes++)
        if (!_wcsnicmp(name, *prefixes, wcslen(*prefixes))) return true;
    return false;
}

static const WCHAR *const runtimes[] = {L"msvcr", L"msvcp", L"ucrtbase", NULL};
/* These DLLs implement the hooked functions by calling each other, so their import tables are never patched. */
static const WCHAR *const core_libraries[] = {L"ntdll.", L"kernel32.", L"kernelbase.", L"user32.", NULL};
static const WCHAR *const other_exporters[] = {L"advapi32.", L"winmm.", L"comctl32.", NULL};

/* Whether the module is one of the Windows DLLs or C runtimes whose functions are hooked. A program's own functions are
 * left alone, even if their names match. */
static bool exports_hooked_functions(HMODULE module) {
    WCHAR path[LONGEST_PATH] = L"";
    if (!module || !GetModuleFileNameW(module, path, LONGEST_PATH - 1)) return false;
    const WCHAR *name = path_file_name(path);
    return starts_with_any(name, core_libraries) || starts_with_any(name, runtimes) ||
           starts_with_any(name, other_exporters);
}

bool hooks_is_system_path(const WCHAR *path) {
    static const WCHAR *const folders[] = {L"\\system32\\", L"\\syswow64\\", L"\\sysnative\\", L"\\winsxs\\", NULL};
    WCHAR windows[MAX_PATH];
    UINT length = GetSystemWindowsDirectoryW(windows, MAX_PATH);
    return length && length < MAX_PATH && !_wcsnicmp(path, windows, length) && starts_with_any(path + length, folders);
}

static void write_entry(void **entry, void *address) {
    DWORD protection;
    if (!VirtualProtect(entry, sizeof *entry, PAGE_EXECUTE_READWRITE, &protection)) return;
    *entry = address;
    VirtualProtect(entry, sizeof *entry, protection, &protection);
}

/* Loops over the hooks that apply to a module: all of them if `is_program` is true, and otherwise those that are
 * FOR_ALL_MODULES. */
#define FOR_EACH_HOOK(hook, is_program) \
    for (size_t table = 0; table < table_count; table++) \
        if ((is_program) || tables[table].scope == FOR_ALL_MODULES) \
            for (const Hook *hook = tables[table].hooks; hook < tables[table].hooks + tables[table].count; hook++)

/* Patches a module's imports from one DLL. An entry is recognised by the address in it, since some functions are
 * imported by ordinal and some linkers keep no names. */
static void patch_entries(void **entries, HMODULE exporter, bool is_program) {
    if (!exports_hooked_functions(exporter)) return;
    FOR_EACH_HOOK(hook, is_program) {
        void *real = (void *)GetProcAddress(exporter, hook->name);
        for (void **entry = entries; real && *entry; entry++)
            if (*entry == real) write_entry(entry, hook->replacement);
    }
}

static void patch_imports(char *image, bool is_program) {
    const IMAGE_IMPORT_DESCRIPTOR *import = image_imports(image);
    for (; import && import->Name && import->FirstThunk; import++)
        patch_entries((void **)(image + import->FirstThunk), GetModuleHandleA(image + import->Name), is_program);
}

static bool is_program_module(HMODULE module) {
    WCHAR path[LONGEST_PATH] = L"";
    GetModuleFileNameW(module, path, LONGEST_PATH - 1);
    return !hooks_is_system_path(path) || starts_with_any(path_file_name(path), runtimes);
}

static void patch_module(HMODULE module) {
    extern IMAGE_DOS_HEADER __ImageBase;
    WCHAR path[LONGEST_PATH] = L"";
    GetModuleFileNameW(module, path, LONGEST_PATH - 1);
    const WCHAR *name = path_file_name(path);
    libraries_note_module(name);
    if (module == (HMODULE)&__ImageBase || inject_is_renderer(name) || starts_with_any(name, core_libraries)) return;
    patch_imports((char *)module, is_program_module(module));
}

/* Returns the hook for `real`, a function that was looked up at run time, or `real` itself if it has none. `name` may
 * be null or an ordinal; a true name only speeds up the search. */
static void *replace(void *real, HMODULE exporter, const char *name, bool is_program) {
    DWORD error = GetLastError();
    void *result = real;
    if (real && exports_hooked_functions(exporter)) {
        FOR_EACH_HOOK(hook, is_program) {
            bool may_be_it = IS_INTRESOURCE(name) || !strcmp(name, hook->name);
            if (may_be_it && (void *)GetProcAddress(exporter, hook->name) == real) result = hook->replacement;
        }
    }
    SetLastError(error);
    return result;
}

static void *WINAPI get_proc_address(HMODULE module, const char *name) {
    return replace((void *)GetProcAddress(module, name), module, name, true);
}

/* Replaces ResolveDelayLoadedAPI, so that delay-loaded imports are hooked too. A C runtime shows a failed assertion
 * through such an import. */
static void *WINAPI resolve_delayed_import(char *image, const IMAGE_DELAYLOAD_DESCRIPTOR *import, void *dll_handler,
                                           void *system_handler, void **entry, ULONG flags) {
    __typeof__(&resolve_delayed_import) resolve =
        (void *)GetProcAddress(GetModuleHandleA("kernel32.dll"), "ResolveDelayLoadedAPI");
    void *real = resolve(image, import, dll_handler, system_handler, entry, flags);
    void *result =
        replace(real, *(HMODULE *)(image + import->ModuleHandleRVA), NULL, is_program_module((HMODULE)image));
    if (result != real) write_entry(entry, result);
    return result;
}

/* The data that LdrRegisterDllNotification passes to its callback, which the headers don't declare. */
typedef struct {
    ULONG flags;
    const UNICODE_STRING *path, *name;
    HMODULE module;
} LoadedModule;
typedef void CALLBACK LoaderListener(ULONG reason, const LoadedModule *loaded, void *context);
typedef NTSTATUS NTAPI ListenToLoader(ULONG flags, LoaderListener *listener, void *context, void **cookie);

static void CALLBACK patch_new_module(ULONG reason, const LoadedModule *loaded, void *context) {
    enum { REASON_LOADED = 1 };
    (void)context;
    DWORD error = GetLastError();
    if (reason == REASON_LOADED) patch_module(loaded->module);
    SetLastError(error);
}

void hooks_install(void) {
    static const Hook by_name = {"GetProcAddress", (void *)get_proc_address};
    static const Hook delayed = {"ResolveDelayLoadedAPI", (void *)resolve_delayed_import};
    hooks_add(&by_name, 1, FOR_THE_PROGRAM);
    hooks_add(&delayed, 1, FOR_ALL_MODULES);

    HMODULE modules[MOST_MODULES_AT_START];
    DWORD size = 0;
    K32EnumProcessModules(GetCurrentProcess(), modules, sizeof modules, &size);
    for (size_t i = 0; i < MIN(size / sizeof *modules, COUNT_OF(modules)); i++) patch_module(modules[i]);

    void *cookie;
    ListenToLoader *listen =
        (ListenToLoader *)(void *)GetProcAddress(GetModuleHandleA("ntdll.dll"), "LdrRegisterDllNotification");
    if (listen) listen(0, patch_new_module, NULL, &cookie);
}
#endif
