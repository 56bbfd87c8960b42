/* Finds the CPU quota of cgroups v1 and v2. /proc/self/cgroup names the process's group, and /proc/self/mountinfo says
 * where that group's files can be found. */
#include "base/system/cgroup.h"

#ifndef _WIN32
#include <stdio.h>
#include <stdlib.h>

/* The widths in the formats for sscanf are one less than this. */
enum { LONGEST_PATH = 1024 };

static FILE *open_in(const char *folder, const char *name) {
    char path[4 * LONGEST_PATH];
    return snprintf(path, sizeof path, "%s/%s", folder, name) < (int)sizeof path ? fopen(path, "re") : NULL;
}

/* Returns a file's first or second number, or 0 if there is none. */
static int64_t read_number(const char *folder, const char *name, bool is_second) {
    char line[64], *rest;
    FILE *file = open_in(folder, name);
    if (!file) return 0;
    if (!fgets(line, sizeof line, file)) line[0] = '\0';
    fclose(file);

    int64_t first = strtoll(line, &rest, 10);
    return is_second ? strtoll(rest, NULL, 10) : first;
}

static uint32_t limit_of_group(const char *folder, bool is_v2) {
    int64_t quota = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_quota_us", false);
    int64_t period = read_number(folder, is_v2 ? "cpu.max" : "cpu.cfs_period_us", is_v2);
    return quota > 0 && period > 0 ? (uint32_t)MIN((quota - 1) / period + 1, UINT32_MAX) : UINT32_MAX;
}

/* Whether a list with commas names the cpu controller. */
static bool names_cpu(const char *list) {
    char closed[LONGEST_PATH + 2];
    snprintf(closed, sizeof closed, ",%s,", list);
    return strstr(closed, ",cpu,");
}

/* Finds the path of the process's group, in v2's hierarchy or in that of v1's cpu controller. */
static bool find_group(const char *root, bool is_v2, char group[LONGEST_PATH]) {
    FILE *file = open_in(root, "proc/self/cgroup");
    if (!file) return false;

    char line[2 * LONGEST_PATH], controllers[LONGEST_PATH];
    bool is_found = false;
    while (!is_found && fgets(line, sizeof line, file))
        is_found =
            is_v2 ? sscanf(line, "0::%1023[^\n]", group) == 1
                  : sscanf(line, "%*[0-9]:%1023[^:]:%1023[^\n]", controllers, group) == 2 && names_cpu(controllers);
    fclose(file);
    return is_found;
}

/* Returns the tightest limit that a line of mountinfo leads to. */
static uint32_t limit_in_mount(const char *root, const char *line) {
    char top[LONGEST_PATH], mount_point[LONGEST_PATH], type[LONGEST_PATH], options[LONGEST_PATH], group[LONGEST_PATH];
    const char *system = strstr(line, " - ");
    if (!system || sscanf(line, "%*s %*s %*s %1023s %1023s", top, mount_point) != 2 ||
        sscanf(system, " - %1023s %*s %1023s", type, options) != 2)
        return UINT32_MAX;

    bool is_v2 = !strcmp(type, "cgroup2"), is_v1 = !strcmp(type, "cgroup") && names_cpu(options);
    if (!(is_v1 || is_v2) || !find_group(root, is_v2, group)) return UINT32_MAX;

    /* In a container, the mount often shows only the part of the hierarchy from the group `top` down. */
    size_t hidden = strcmp(top, "/") != 0 ? strlen(top) : 0;
    if (strncmp(group, top, hidden) != 0 || (group[hidden] && group[hidden] != '/')) return UINT32_MAX;

    uint32_t limit = UINT32_MAX;
    for (char *below_top = group + hidden;;) {
        char folder[3 * LONGEST_PATH], *last_slash = strrchr(below_top, '/');
        snprintf(folder, sizeof folder, "%s%s%s", root, mount_point, below_top);
        uint32_t own = limit_of_group(folder, is_v2);
        limit = MIN(limit, own);
        if (!last_slash) return limit;
        *last_slash = '\0';
    }
}

uint32_t cgroup_core_limit(const char *root) {
    FILE *mounts = open_in(root, "proc/self/mountinfo");
    if (!mounts) return UINT32_MAX;

    uint32_t limit = UINT32_MAX;
    for (char line[4 * LONGEST_PATH]; fgets(line, sizeof line, mounts);) {
        uint32_t own = limit_in_mount(root, line);
        limit = MIN(limit, own);
    }
    fclose(mounts);
    return limit;
}
#endif
