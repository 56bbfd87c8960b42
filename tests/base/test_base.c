/* The hash table, the cache, cgroups, files, settings and writing PNG. */
#include "base/system/file.h"
#include "base/cache.h"
#include "base/system/cgroup.h"
#include "base/settings.h"
#include "base/memory.h"
#include "base/stb/write.h"
#include "base/table.h"
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cmocka.h>

static void a_table_agrees_with_an_array(void **state) {
    static bool is_present[500];
    Table table = {0};
    uint32_t random = 1;
    (void)state;
    for (int round = 0; round < 20000; round++) {
        random = random * 1664525 + 1013904223;
        uint32_t key = (random >> 8) % COUNT_OF(is_present);
        assert_ptr_equal(table_find(&table, &key, sizeof key), is_present[key] ? &is_present[key] : NULL);
        is_present[key] = random >> 31;
        if (is_present[key])
            assert_true(table_set(&table, &key, sizeof key, &is_present[key]));
        else
            table_remove(&table, &key, sizeof key);
    }
    table_free(&table, NULL);
}

static char folder[] = "/tmp/rhw-base-XXXXXX";

static int enter_folder(void **state) {
    (void)state;
    return !mkdtemp(folder) || chdir(folder) || !file_make_folder("Art/Maps") ||
           !file_write("Art/Maps/Stone.dds", "old", 3);
}

/* It fails if a test left a file behind. */
static void remove_tree(void *parent, const char *name) {
    if (!strcmp(name, ".") || !strcmp(name, "..")) return;
    Text path = {0};
    text_print(&path, "%s/%s", (const char *)parent, name);
    file_list(path.characters, remove_tree, path.characters);
    remove(path.characters);
    text_free(&path);
}

static int leave_folder(void **state) {
    (void)state;
    remove_tree(".", "machines");
    return remove("Art/Maps/Stone.dds") || remove("Art/Maps") || remove("Art") || remove(folder);
}

static void a_path_written_for_windows_finds_its_file(void **state) {
    Text found = {0};
    (void)state;
    assert_true(file_find("art\\MAPS\\..\\maps/stone.DDS", &found));
    assert_string_equal(found.characters, "Art/Maps/../Maps/Stone.dds");
    assert_false(file_find("art\\maps\\brick.dds", &found));
    assert_int_equal(errno, ENOENT);
    text_free(&found);
}

static void a_failed_write_leaves_the_old_file_whole(void **state) {
    struct rlimit before;
    Text contents = {0};
    (void)state;
    signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, before.rlim_max});
    bool written = file_write("Art/Maps/Stone.dds", "too long", 8);
    setrlimit(RLIMIT_FSIZE, &before);
    assert_false(written);
    assert_true(file_read("Art/Maps/Stone.dds", 3, &contents));
    assert_string_equal(contents.characters, "old");
    assert_false(file_read("Art/Maps/Stone.dds", 2, &contents));
    assert_int_equal(errno, EFBIG);
    text_free(&contents);
}

static void a_setting_that_makes_no_sense_gets_its_default(void **state) {
    (void)state;
    setenv("RHW_LOG", "none", 1);
    setenv("RHW_THREADS", "7", 1);
    settings_reload();
    assert_int_equal(settings()->threads, 7);
    setenv("RHW_THREADS", "7 or so", 1);
    setenv("RHW_ISA", "mmx", 1);
    settings_reload();
    assert_int_equal(settings()->threads, MIN(cpu_core_count(), MAX_THREADS));
    assert_true(cpu_supports(settings()->isa));
}

static void writing_png_survives_every_failed_allocation(void **state) {
    static uint8_t noise[200 * 200 * 3];
    (void)state;
    for (size_t i = 0; i < sizeof noise; i++) noise[i] = (uint8_t)(i * i * 2654435761u >> 24);
    for (size_t nth = 1;; nth++) {
        Text png = {0};
        memory_fail_nth(nth);
        bool succeeded = stb_write_png(&png, noise, 200, 200, 3);
        assert_int_equal(succeeded, memory_fail_nth(0) != 0);
        text_free(&png);
        if (!succeeded) continue;
        assert_true(nth > 3);
        return;
    }
}

enum { CACHED_VALUES = 1000, VALUE_BYTES = 1 << 20 };

/* Looks a key up in a cache with room for CACHED_VALUES, and adds it if it is missing. Returns whether it was. */
static bool misses(Cache *cache, uint32_t key) {
    if (cache_find(cache, &key, sizeof key)) return false;
    size_t budget = (size_t)(CACHED_VALUES + 1) * VALUE_BYTES;
    assert_true(
        cache_add(cache, &key, sizeof key, memory_allocate(sizeof(CacheEntry)), VALUE_BYTES, budget, memory_free));
    assert_true(cache->table.count <= CACHED_VALUES);
    return true;
}

/* Goes through `count` keys from `first` for several frames, and returns the misses of the last. */
static uint32_t misses_in_a_frame(Cache *cache, uint32_t first, uint32_t count) {
    uint32_t total = 0;
    for (uint32_t frame = 0; frame < 6; frame++) {
        total = 0;
        for (uint32_t i = 0; i < count; i++) total += misses(cache, first + i);
    }
    return total;
}

static void a_cache_has_no_cliff_and_keeps_what_is_hot(void **state) {
    (void)state;
    Cache cache = {0};
    assert_int_equal(misses_in_a_frame(&cache, 0, CACHED_VALUES), 0);
    assert_in_range(misses_in_a_frame(&cache, 0, CACHED_VALUES + 50), 50, 150);
    assert_int_equal(misses_in_a_frame(&cache, 10000, CACHED_VALUES / 2), 0);

    uint32_t hot_misses = 0;
    for (uint32_t i = 0; i < 10 * CACHED_VALUES; i++) {
        misses(&cache, 20000 + i);
        hot_misses += misses(&cache, 10000 + i % 50);
    }
    assert_in_range(hot_misses, 0, 5);
    cache_free(&cache, memory_free);
}

static void the_tightest_cgroup_limits_the_cores(void **state) {
    (void)state;
    static const struct {
        const char *root, *files[5][3]; /* Each file has a folder, a name and contents. */
        uint32_t cores;
    } machines[] = {
        {"machines/nested",
         {{"proc/self", "cgroup", "0::/pods/pod/task\n"},
          {"proc/self", "mountinfo",
           "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n30 20 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n"},
          {"sys/fs/cgroup/pods", "cpu.max", "800000 100000\n"},
          {"sys/fs/cgroup/pods/pod", "cpu.max", "250000 100000\n"},
          {"sys/fs/cgroup/pods/pod/task", "cpu.max", "max 100000\n"}},
         3},
        {"machines/namespace",
         {{"proc/self", "cgroup", "0::/\n"},
          {"proc/self", "mountinfo", "30 20 0:26 / /cg rw - cgroup2 none rw\n"},
          {"cg", "cpu.max", "50000 100000\n"}},
         1},
        {"machines/v1",
         {{"proc/self", "cgroup", "5:cpuset:/other\n4:cpu,cpuacct:/box/1/job\n0::/\n"},
          {"proc/self", "mountinfo", "31 20 0:27 /box/1 /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"},
          {"cg/cpu/job", "cpu.cfs_quota_us", "200000\n"},
          {"cg/cpu/job", "cpu.cfs_period_us", "50000\n"}},
         4},
        {"machines/unlimited",
         {{"proc/self", "cgroup", "4:cpu:/\n"},
          {"proc/self", "mountinfo", "31 20 0:27 / /cg rw - cgroup cgroup rw,cpu\n"},
          {"cg", "cpu.cfs_quota_us", "-1\n"},
          {"cg", "cpu.cfs_period_us", "100000\n"}},
         UINT32_MAX},
    };
    for (size_t i = 0; i < COUNT_OF(machines); i++) {
        for (size_t j = 0; j < COUNT_OF(machines[i].files) && machines[i].files[j][0]; j++) {
            const char *const *file = machines[i].files[j];
            Text path = {0};
            text_print(&path, "%s/%s", machines[i].root, file[0]);
            assert_true(file_make_folder(path.characters));
            text_print(&path, "/%s", file[1]);
            assert_true(file_write(path.characters, file[2], strlen(file[2])));
            text_free(&path);
        }
        assert_int_equal(cgroup_core_limit(machines[i].root), machines[i].cores);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(a_cache_has_no_cliff_and_keeps_what_is_hot),
        cmocka_unit_test(the_tightest_cgroup_limits_the_cores),
        cmocka_unit_test(a_path_written_for_windows_finds_its_file),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_whole),
        cmocka_unit_test(writing_png_survives_every_failed_allocation),
        cmocka_unit_test(a_setting_that_makes_no_sense_gets_its_default),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
