/* Files and folders. The first part wraps the system's calls, which on Windows must be the wide ones. */
#include "base/system/file.h"
#include "base/memory.h"
#include "base/system/thread.h"
#include "base/system/wide_path.h"
#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef _WIN32
#include <wchar.h>
#include <windows.h>
#endif

static bool fail(int error) {
    errno = error;
    return false;
}

typedef enum { NOTHING, REGULAR_FILE, FOLDER, DEVICE_OR_PIPE } FileKind;

static FileKind kind_of_mode(unsigned mode) {
    return S_ISREG(mode) ? REGULAR_FILE : S_ISDIR(mode) ? FOLDER : DEVICE_OR_PIPE;
}

#ifdef _WIN32
/* Frees a converted path and passes a result on, leaving errno as the call set it. */
static bool finish(wchar_t *wide, bool result) {
    int error = wide ? errno : ENOMEM;
    memory_free(wide);
    errno = error;
    return result;
}

FILE *file_open(const char *path, const char *mode) {
    wchar_t *wide = path_to_wide(path), wide_mode[8] = L"";
    mbstowcs(wide_mode, mode, COUNT_OF(wide_mode) - 1);
    FILE *file = wide ? _wfopen(wide, wide_mode) : NULL;
    finish(wide, file);
    return file;
}

bool file_remove(const char *path) {
    wchar_t *wide = path_to_wide(path);
    return finish(wide, wide && !_wremove(wide));
}

bool file_exists(const char *path) {
    wchar_t *wide = path_to_wide(path);
    return finish(wide, wide && !_waccess(wide, F_OK));
}

static FileKind kind_of(const char *path) {
    struct _stat64 status;
    wchar_t *wide = path_to_wide(path);
    return finish(wide, wide && !_wstat64(wide, &status)) ? kind_of_mode(status.st_mode) : NOTHING;
}

static bool make_one_folder(const char *path) {
    wchar_t *wide = path_to_wide(path);
    return finish(wide, wide && !_wmkdir(wide));
}

static bool replace(const char *from, const char *to) {
    wchar_t *wide_from = path_to_wide(from), *wide_to = path_to_wide(to);
    bool is_moved = wide_from && wide_to && MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING);
    memory_free(wide_from);
    memory_free(wide_to);
    return is_moved || fail(EACCES);
}

static char *follow_links(const char *path) {
    (void)path;
    return NULL;
}

bool file_list(const char *path, FileVisitor *visit, void *context) {
    wchar_t *wide = path_to_wide(path);
    _WDIR *folder = wide ? _wopendir(wide) : NULL;
    if (!finish(wide, folder)) return false;
    for (const struct _wdirent *entry = _wreaddir(folder); entry; entry = _wreaddir(folder)) {
        Text name = {0};
        path_from_wide(&name, entry->d_name);
        if (!name.failed) visit(context, text_string(&name));
        text_free(&name);
    }
    _wclosedir(folder);
    return true;
}
#else
FILE *file_open(const char *path, const char *mode) { return fopen(path, mode); }
bool file_remove(const char *path) { return !remove(path); }
bool file_exists(const char *path) { return !access(path, F_OK); }

static FileKind kind_of(const char *path) {
    struct stat status;
    return stat(path, &status) ? NOTHING : kind_of_mode(status.st_mode);
}

static bool make_one_folder(const char *path) { return !mkdir(path, 0777); }
static bool replace(const char *from, const char *to) { return !rename(from, to); }
static char *follow_links(const char *path) { return realpath(path, NULL); }

bool file_list(const char *path, FileVisitor *visit, void *context) {
    DIR *folder = opendir(path);
    if (!folder) return false;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) visit(context, entry->d_name);
    closedir(folder);
    return true;
}
#endif

bool file_read(const char *path, size_t limit, Text *contents) {
    FILE *file = file_open(path, "rb");
    if (!file) return false;
    char chunk[16 << 10];
    size_t total = 0, size;
    do {
        size = fread(chunk, 1, sizeof chunk, file);
        total += size;
        text_add_bytes(contents, chunk, size);
    } while (size == sizeof chunk && total <= limit && !contents->failed);
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error) return fail(error);
    if (contents->failed) return fail(ENOMEM);
    return total <= limit || fail(EFBIG);
}

static bool write_in_place(const char *path, const void *bytes, size_t size) {
    FILE *file = file_open(path, "wb");
    if (!file) return false;
    int error = size && fwrite(bytes, 1, size, file) != size ? errno : 0;
    return !fclose(file) && (!error || fail(error));
}

static bool write_beside_and_replace(const char *path, const void *bytes, size_t size) {
    Text temporary = {0};
    text_print(&temporary, "%s.%u-%u.part", path, (unsigned)getpid(), (unsigned)thread_identity());
    if (temporary.failed) return fail(ENOMEM);
    bool written = write_in_place(temporary.characters, bytes, size) && replace(temporary.characters, path);
    int error = errno;
    if (!written) file_remove(temporary.characters);
    text_free(&temporary);
    return written || fail(error);
}

bool file_write(const char *path, const void *bytes, size_t size) {
    /* A device or a pipe must be written to, not replaced. */
    FileKind kind = kind_of(path);
    if (kind != NOTHING && kind != REGULAR_FILE) return write_in_place(path, bytes, size);
    char *target = follow_links(path);
    bool written = write_beside_and_replace(target ? target : path, bytes, size);
    int error = errno;
    free(target);
    return written || fail(error);
}

typedef struct {
    char *name;
    bool is_matched;
} Spelling;

/* Copies a folder entry's spelling to the wanted name, if they differ only in letter case. Of several such entries, the
 * one that sorts first wins. */
static void adopt_spelling(void *context, const char *entry) {
    Spelling *spelling = context;
    if (strcasecmp(entry, spelling->name) != 0 || (spelling->is_matched && strcmp(entry, spelling->name) > 0)) return;
    memcpy(spelling->name, entry, strlen(entry) + 1);
    spelling->is_matched = true;
}

/* Changes the letter case of the last name in `path`, which starts at `start`, to that of an existing file. Returns
 * false if there is none. */
static bool match_case(Text *path, size_t start) {
    if (file_exists(path->characters)) return true;
    Text folder = {0};
    Spelling spelling = {.name = path->characters + start};
    text_add_bytes(&folder, start ? path->characters : ".", MAX(start, 1));
    bool is_listed = folder.failed ? fail(ENOMEM) : file_list(folder.characters, adopt_spelling, &spelling);
    int error = is_listed ? ENOENT : errno;
    text_free(&folder);
    return spelling.is_matched || fail(error);
}

static bool find_by_parts(const char *path, Text *spelled) {
    while (*path) {
        size_t start = spelled->length, length = strcspn(path, "/\\");
        text_add_bytes(spelled, length ? path : "/", MAX(length, 1));
        if (spelled->failed) return fail(ENOMEM);
        if (length && !match_case(spelled, start)) return false;
        path += MAX(length, 1);
    }
    return spelled->length || fail(ENOENT);
}

bool file_find(const char *path, Text *found) {
    Text spelled = {0};
    bool exact = file_exists(path), exists = exact || find_by_parts(path, &spelled);
    int error = errno;
    if (exists) text_add(found, exact ? path : spelled.characters);
    text_free(&spelled);
    return exists ? !found->failed || fail(ENOMEM) : fail(error);
}

bool file_make_folder(const char *path) {
    Text partial = {0};
    int error = ENOENT;
    while (path[partial.length] && !partial.failed) {
        const char *rest = path + partial.length;
        text_add_bytes(&partial, rest, 1 + strcspn(rest + 1, "/\\"));
        if (!partial.failed && !make_one_folder(partial.characters)) error = errno == EEXIST ? ENOTDIR : errno;
    }
    text_free(&partial);
    return kind_of(path) == FOLDER || fail(error);
}
