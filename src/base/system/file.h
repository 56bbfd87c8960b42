/* Files and folders, by paths in any script: base/system/wide_path.h explains their form. Failures leave errno set. */
#pragma once
#include "base/text.h"
#include <stdio.h>

/* Adds the file's bytes to `contents`. A file of more than `limit` bytes fails with EFBIG. */
bool file_read(const char *path, size_t limit, Text *contents);
/* Replaces the file atomically: after a failure, the old file is still whole. */
bool file_write(const char *path, const void *bytes, size_t size);
/* Finds the file that Windows would open for `path`, and appends its real path to `found`. Either kind of slash
 * separates names, and letter case is ignored. */
bool file_find(const char *path, Text *found);
/* Creates a folder and any missing parents. Succeeds if the folder already exists. */
bool file_make_folder(const char *path);

/* These do what fopen, access and remove do. */
FILE *file_open(const char *path, const char *mode);
bool file_exists(const char *path);
bool file_remove(const char *path);

/* Calls `visit` with the name of each entry in the folder, in no set order. */
typedef void FileVisitor(void *context, const char *name);
bool file_list(const char *folder, FileVisitor *visit, void *context);
