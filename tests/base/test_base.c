/* The hash table, files, settings and writing PNG. */
#include "base/system/file.h"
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
static int leave_folder(void **state) {
    (void)state;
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_table_agrees_with_an_array),
        cmocka_unit_test(a_path_written_for_windows_finds_its_file),
        cmocka_unit_test(a_failed_write_leaves_the_old_file_whole),
        cmocka_unit_test(writing_png_survives_every_failed_allocation),
        cmocka_unit_test(a_setting_that_makes_no_sense_gets_its_default),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
