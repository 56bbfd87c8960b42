/* `rhw info` prints the version, and the instruction set and thread count that rhw would use on this machine. */
#include "cli/commands.h"

#include "base/system/cpu.h"
#include <rhw.h>
#include <stdio.h>

int cli_info(int argc, char **argv) {
    if (argc > 1) {
        bool asked = !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
        fputs("usage: rhw info\nIt takes no arguments. RHW_ISA and RHW_THREADS change what it shows.\n",
              asked ? stdout : stderr);
        return asked ? 0 : EXIT_USAGE;
    }
    const RhwInfo *info = rhw_get_info();
    printf("version: %s\ninstruction set: %s\nsupported:", info->version, info->instruction_set);
    for (Isa isa = 0; isa < ISA_COUNT; isa++)
        if (cpu_supports(isa)) printf(" %s", cpu_isa_name(isa));
    printf("\nthreads: %u\n", info->threads);
    return 0;
}
