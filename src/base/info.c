/* Implements rhw.h. */
#include "base/settings.h"
#include "base/system/thread.h"
#include <rhw.h>

static RhwInfo info;

static void fill_info(void) { info = (RhwInfo){RHW_VERSION, cpu_isa_name(settings()->isa), settings()->threads}; }

const RhwInfo *rhw_get_info(void) {
    static Once once;
    thread_once(&once, fill_info);
    return &info;
}
