/* Loads and saves PRT buffers in Microsoft's formats, which are 32-bit words with no signature.
 *
 *   .prt   a PrtShape, then the values
 *   .pca   a PrtShape, the counts of clusters and of principal components, then bases, weights and cluster IDs
 *
 * So only a file's length can show that it is of the right kind, and whole. */
#include "d3dx9/prt/prt.h"
#include "d3dx9/source.h"

typedef struct {
    PrtShape shape;
    uint32_t clusters, components;
} PcaFileHeader;

static HRESULT check_length(const PrtShape *shape, double stated, size_t size) {
    if (!shape->samples || !shape->coefficients || !shape->channels)
        return INVALID_DATA("the PRT file has no samples, coefficients or channels");
    if (stated != (double)size)
        return INVALID_DATA("the PRT file has %zu bytes where its header needs %.0f: it is damaged, or of another kind",
                            size, stated);
    return D3D_OK;
}

HRESULT prt_read_buffer(const void *bytes, size_t size, ID3DXPRTBuffer **buffer) {
    PrtShape shape;
    if (size < sizeof shape) return INVALID_DATA("the PRT file ends in its header");
    memcpy(&shape, bytes, sizeof shape);

    PrtBuffer *loaded = NULL;
    HRESULT result = check_length(&shape, sizeof shape + prt_buffer_size(&shape), size);
    if (SUCCEEDED(result)) result = prt_buffer_create(shape, &loaded);
    if (FAILED(result)) return result;

    memcpy(loaded->values, (const char *)bytes + sizeof shape, size - sizeof shape);
    *buffer = &loaded->iface;
    return D3D_OK;
}

HRESULT prt_read_compressed(const void *bytes, size_t size, ID3DXPRTCompBuffer **buffer) {
    PcaFileHeader header;
    if (size < sizeof header) return INVALID_DATA("the PRT file ends in its header");
    memcpy(&header, bytes, sizeof header);
    double data_size = prt_compressed_size(&header.shape, header.clusters, header.components);

    PrtCompressed *loaded = NULL;
    HRESULT result = check_length(&header.shape, sizeof header + data_size, size);
    if (SUCCEEDED(result)) result = prt_compressed_create(header.shape, header.clusters, header.components, &loaded);
    if (FAILED(result)) return result;
    memcpy(loaded->bases, (const char *)bytes + sizeof header, size - sizeof header);

    /* Programs use the cluster IDs as array indices, so one that is out of range must not get through. */
    for (size_t i = 0; i < header.shape.samples; i++) {
        if (loaded->cluster_ids[i] < header.clusters) continue;
        CALL(&loaded->iface, Release);
        return INVALID_DATA("sample %zu of the PRT file is in a cluster that the file lacks", i);
    }
    *buffer = &loaded->iface;
    return D3D_OK;
}

static HRESULT save(const void *header, size_t header_size, const void *data, size_t data_size, const void *path,
                    bool wide) {
    ID3DXBuffer *file;
    HRESULT result = D3DXCreateBuffer(header_size + data_size, &file);
    if (FAILED(result)) return result;

    char *bytes = CALL(file, GetBufferPointer);
    memcpy(bytes, header, header_size);
    memcpy(bytes + header_size, data, data_size);
    return d3dx_save_buffer(D3D_OK, file, path, wide);
}

static HRESULT save_buffer(const PrtBuffer *buffer, const void *path, bool wide) {
    if (!buffer || !buffer->shape.samples) return INVALID_CALL("the buffer is null or has no samples");
    size_t size = (size_t)prt_buffer_size(&buffer->shape);
    return save(&buffer->shape, sizeof buffer->shape, buffer->values, size, path, wide);
}

static HRESULT save_compressed(const PrtCompressed *buffer, const void *path, bool wide) {
    if (!buffer) return INVALID_CALL("the buffer is null");
    PcaFileHeader header = {buffer->shape, buffer->clusters, buffer->components};
    size_t size = (size_t)prt_compressed_size(&buffer->shape, buffer->clusters, buffer->components);
    return save(&header, sizeof header, buffer->bases, size, path, wide);
}

static HRESULT load_buffer(const Source *source, ID3DXPRTBuffer **buffer) {
    if (!buffer) return INVALID_CALL("the pointer for the buffer is null");
    return prt_read_buffer(source->bytes, source->size, buffer);
}

static HRESULT load_compressed(const Source *source, ID3DXPRTCompBuffer **buffer) {
    if (!buffer) return INVALID_CALL("the pointer for the buffer is null");
    return prt_read_compressed(source->bytes, source->size, buffer);
}

DEFINE_WITH_SOURCE(D3DXLoadPRTBufferFromFileA, (const char *path, ID3DXPRTBuffer **buffer),
                   d3dx_source_open_file(&source, path, NULL), load_buffer(&source, buffer))
DEFINE_WITH_SOURCE(D3DXLoadPRTBufferFromFileW, (const WCHAR *path, ID3DXPRTBuffer **buffer),
                   d3dx_source_open_wide_file(&source, path, NULL), load_buffer(&source, buffer))
DEFINE_WITH_SOURCE(D3DXLoadPRTCompBufferFromFileA, (const char *path, ID3DXPRTCompBuffer **buffer),
                   d3dx_source_open_file(&source, path, NULL), load_compressed(&source, buffer))
DEFINE_WITH_SOURCE(D3DXLoadPRTCompBufferFromFileW, (const WCHAR *path, ID3DXPRTCompBuffer **buffer),
                   d3dx_source_open_wide_file(&source, path, NULL), load_compressed(&source, buffer))

HRESULT WINAPI D3DXSavePRTBufferToFileA(const char *path, ID3DXPRTBuffer *buffer) {
    NAME_CALL("D3DXSavePRTBufferToFileA");
    return save_buffer((PrtBuffer *)buffer, path, false);
}

HRESULT WINAPI D3DXSavePRTBufferToFileW(const WCHAR *path, ID3DXPRTBuffer *buffer) {
    NAME_CALL("D3DXSavePRTBufferToFileW");
    return save_buffer((PrtBuffer *)buffer, path, true);
}

HRESULT WINAPI D3DXSavePRTCompBufferToFileA(const char *path, ID3DXPRTCompBuffer *buffer) {
    NAME_CALL("D3DXSavePRTCompBufferToFileA");
    return save_compressed((PrtCompressed *)buffer, path, false);
}

HRESULT WINAPI D3DXSavePRTCompBufferToFileW(const WCHAR *path, ID3DXPRTCompBuffer *buffer) {
    NAME_CALL("D3DXSavePRTCompBufferToFileW");
    return save_compressed((PrtCompressed *)buffer, path, true);
}
