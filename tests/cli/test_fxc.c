/* Tests the command line of `rhw fxc`, with shell scripts that run in a temporary folder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <cmocka.h>

static char folder[] = "/tmp/rhw-fxc-XXXXXX";

/* Runs a script, which stops at its first failure. In it, `refused TEXT ARGUMENTS` expects fxc to fail and print TEXT.
 */
static void shell(const char *script) {
    char command[4096];
    snprintf(command, sizeof command,
             "set -e; fxc() { '%s' fxc \"$@\"; }; refused() { text=$1; shift; if fxc \"$@\" 2>said; then false; fi; "
             "grep -q -e \"$text\" said; }; %s",
             RHW_COMMAND, script);
    if (system(command)) fail_msg("this failed: %s", script);
}

static int make_sources(void **state) {
    (void)state;
    if (!mkdtemp(folder) || chdir(folder)) return 1;
    shell("mkdir -p 'My Lib/Sub'; echo '#include \"next.h\"' >'My Lib/Sub/Common.h'; echo 'float4 tint;' >'My "
          "Lib/Sub/next.h';"
          "printf '%s\\n' '#include \"sub\\common.H\"' 'float4 shade() : SV_Target { return tint * K; }' >a.hlsl;"
          "printf '# options\\r\\n/I \"My Lib\" -DK=2\\r\\n/E shade /nologo\\r\\n' >options");
    return 0;
}

static int remove_sources(void **state) {
    (void)state;
    char command[64];
    snprintf(command, sizeof command, "rm -r %s", folder);
    return chdir("/") || system(command);
}

static void options_are_spelled_either_way(void **state) {
    (void)state;
    shell("fxc @options /T ps_5_0 /Fo one.cso a.hlsl; fxc -Tps_5_0 -Eshade -D K=2 \"/I$PWD/My Lib\" "
          "\"/Fo$PWD/two.cso\" \"$PWD/a.hlsl\"; cmp one.cso two.cso");
    shell("fxc @options /T ps_5_0 a.hlsl >listing; grep -q 'tint;.*Offset: *0 Size: *16' listing; fxc /dumpbin one.cso "
          "| cmp - listing");
    shell("fxc /? | grep -q '/Fh FILE'");
}

static void windows_command_lines_work(void **state) {
    (void)state;
    shell("mkdir Out; fxc @OPTIONS /T:ps_4_0 /fo:out\\\\c.cso '/FhOut\\c.inc' /Zi '/FdOut\\' /Qstrip_debug /MF: c.d "
          "'.\\A.hlsl'; test -s Out/c.cso -a -s Out/c.inc -a -s Out/*.pdb; grep -q '^Out/c.cso Out/c.inc:' c.d");
    shell("fxc /dumpbin Out/c.cso /setprivate options /Fo p.cso; fxc /dumpbin p.cso /getprivate got; cmp got options");
    shell(
        "refused 'cannot write' @options /T ps_4_0 '/FoNone\\c.cso' a.hlsl; refused 'not supported' /compress a.hlsl");
}

static void each_output_is_written(void **state) {
    (void)state;
    shell("fxc @options /T ps_2_0 /Fh a.h /Fc a.asm /MF a.d a.hlsl; grep -q 'const BYTE g_ps20_shade' a.h; grep -q "
          "'^a.h a.asm: a.hlsl' a.d;"
          "grep -qF 'My\\ Lib/Sub/next.h:' a.d; fxc /assemble a.asm | grep -q oC0");
    shell("fxc @options /P a.i a.hlsl; grep -q 'tint \\* 2' a.i; fxc /T ps_4_0 /E shade /Vn bytes /Qstrip_reflect /Fh "
          "b.h a.i; grep -q 'BYTE bytes' b.h");
}

static void failures_leave_files_whole(void **state) {
    (void)state;
    shell("echo old >kept; refused \"a.hlsl(2,44): error X3004\" /T ps_5_0 /I 'My Lib' /Fo kept /Fe errors a.hlsl; "
          "grep -q old kept; grep -q X3004 errors");
    shell("refused 'is the source' @options /T ps_5_0 /Fo a.hlsl a.hlsl; grep -q shade a.hlsl");
    shell("refused \"unknown option '/Xy'\" /Xy a.hlsl; refused 'no target' a.hlsl; refused 'cannot read /no/b.hlsl' "
          "/T ps_5_0 /no/b.hlsl");
    shell("echo @loop >loop; refused 'name itself' @loop; refused 'not shader bytecode' /dumpbin a.hlsl");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(options_are_spelled_either_way), cmocka_unit_test(windows_command_lines_work),
        cmocka_unit_test(each_output_is_written), cmocka_unit_test(failures_leave_files_whole)};
    return cmocka_run_group_tests(tests, make_sources, remove_sources);
}
