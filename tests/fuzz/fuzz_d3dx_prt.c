/* The readers of .prt and .pca files. A buffer that loads is compressed, and a compressed one is read out. */
#include "d3dx9/prt/prt.h"

static void ignore_message(void *context, LogLevel level, const char *message) {
    (void)context;
    (void)level;
    (void)message;
}

static void read_out(ID3DXPRTCompBuffer *compressed) {
    size_t samples = CALL(compressed, GetNumSamples), components = CALL(compressed, GetNumPCA);
    size_t dimensions = (size_t)CALL(compressed, GetNumCoeffs) * CALL(compressed, GetNumChannels);
    UINT *ids = memory_zeroed(samples, sizeof *ids);
    float *floats = memory_zeroed(MAX(samples, dimensions), (components + 1) * sizeof *floats);

    CALL(compressed, NormalizeData);
    CALL(compressed, ExtractClusterIDs, ids);
    CALL(compressed, ExtractPCA, 0, components, floats);
    if (FAILED(CALL(compressed, ExtractBasis, ids[samples - 1], floats))) __builtin_trap();

    memory_free(ids);
    memory_free(floats);
    RELEASE(compressed);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    log_listen(ignore_message, NULL);
    ID3DXPRTCompBuffer *compressed;
    if (SUCCEEDED(prt_read_compressed(bytes, size, &compressed))) read_out(compressed);

    ID3DXPRTBuffer *buffer;
    if (FAILED(prt_read_buffer(bytes, size, &buffer))) return 0;
    UINT clusters = 1 + bytes[size - 4] % 4, components = bytes[size - 3] % 10;
    if (SUCCEEDED(D3DXCreatePRTCompBuffer(D3DXSHCQUAL_SLOWHIGHQUALITY, clusters, components, NULL, NULL, buffer,
                                          &compressed)))
        read_out(compressed);
    RELEASE(buffer);
    return 0;
}
