#include "base/file.h"
#include "base/thread.h"
#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>
#ifdef _WIN32
#include <windows.h>
#endif

static bool fail(int error) {
    errno = error;
    return false;
}

bool file_read(const char *path, size_t limit, Text *contents) {
    FILE *file = fopen(path, "rb");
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
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    int error = size && fwrite(bytes, 1, size, file) != size ? errno : 0;
    return !fclose(file) && (!error || fail(error));
}

#ifdef _WIN32
static bool replace(const char *from, const char *to) {
    return MoveFileExA(from, to, MOVEFILE_REPLACE_EXISTING) || fail(EACCES);
}
static char *follow_links(const char *path) { return _fullpath(NULL, path, 0); }
static int make_one_folder(const char *path) { return mkdir(path); }
#else
static bool replace(const char *from, const char *to) { return !rename(from, to); }
static char *follow_links(const char *path) { return realpath(path, NULL); }
static int make_one_folder(const char *path) { return mkdir(path, 0777); }
#endif

static bool write_beside_and_replace(const char *path, const void *bytes, size_t size) {
    Text temporary = {0};
    text_print(&temporary, "%s.%u-%u.part", path, (unsigned)getpid(), (unsigned)thread_identity());
    if (temporary.failed) return fail(ENOMEM);
    bool written = write_in_place(temporary.characters, bytes, size) && replace(temporary.characters, path);
    int error = errno;
    if (!written) remove(temporary.characters);
    text_free(&temporary);
    return written || fail(error);
}

bool file_write(const char *path, const void *bytes, size_t size) {
    struct stat status;
    /* A device or a pipe must be written to, not replaced. */
    if (!stat(path, &status) && !S_ISREG(status.st_mode)) return write_in_place(path, bytes, size);
    char *target = follow_links(path);
    bool written = write_beside_and_replace(target ? target : path, bytes, size);
    int error = errno;
    free(target);
    return written || fail(error);
}

/* Respells the last name in `path`, which starts at `start`, as the folder has it. Of several, the first in order wins.
 */
static bool match_case(Text *path, size_t start) {
    if (!access(path->characters, F_OK)) return true;
    char *name = path->characters + start, first = *name;
    *name = '\0';
    DIR *folder = opendir(*path->characters ? path->characters : ".");
    *name = first;
    if (!folder) return false;
    bool matched = false;
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcasecmp(entry->d_name, name) != 0 || (matched && strcmp(entry->d_name, name) > 0)) continue;
        memcpy(name, entry->d_name, path->length - start);
        matched = true;
    }
    closedir(folder);
    return matched || fail(ENOENT);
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
    bool exact = !access(path, F_OK), exists = exact || find_by_parts(path, &spelled);
    int error = errno;
    if (exists) text_add(found, exact ? path : spelled.characters);
    text_free(&spelled);
    return exists ? !found->failed || fail(ENOMEM) : fail(error);
}

bool file_make_folder(const char *path) {
    Text partial = {0};
    struct stat status;
    int error = ENOENT;
    while (path[partial.length] && !partial.failed) {
        const char *rest = path + partial.length;
        text_add_bytes(&partial, rest, 1 + strcspn(rest + 1, "/\\"));
        if (!partial.failed && make_one_folder(partial.characters)) error = errno == EEXIST ? ENOTDIR : errno;
    }
    text_free(&partial);
    return (!stat(path, &status) && S_ISDIR(status.st_mode)) || fail(error);
}
