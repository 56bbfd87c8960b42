/* The reader of fx_4_0 and fx_4_1. A binary is loaded as a pool and as a child, and all of the child is used.
 * It is also listed, as one of fx_5_0 can be too. */
#include "../d3d10/use_effect.h"
#include "bytecode/effect4/list/list.h"

static void ignore(IGNORED void *context, IGNORED LogLevel level, IGNORED const char *message) {}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    static ID3D10Device1 *device;
    static ID3D10EffectPool *pool; /* The last one that loaded, so that a child's shared variables may be found. */
    log_listen(ignore, NULL);
    if (!device && FAILED(D3D10CreateDevice1(NULL, D3D10_DRIVER_TYPE_WARP, NULL, 0, D3D10_FEATURE_LEVEL_10_1,
                                             D3D10_1_SDK_VERSION, &device)))
        return -1;

    Text listing = {0};
    fx4_list(bytes, size, 0, &listing);
    text_free(&listing);

    ID3D10EffectPool *loaded;
    if (SUCCEEDED(D3D10CreateEffectPoolFromMemory((void *)bytes, size, 0, (ID3D10Device *)device, &loaded))) {
        com_release(pool);
        pool = loaded;
    }

    ID3D10Effect *effect;
    if (SUCCEEDED(D3D10CreateEffectFromMemory((void *)bytes, size, pool ? D3D10_EFFECT_COMPILE_CHILD_EFFECT : 0,
                                              (ID3D10Device *)device, pool, &effect))) {
        use_effect(effect, size % 2);
        com_release(effect);
    }
    return 0;
}
