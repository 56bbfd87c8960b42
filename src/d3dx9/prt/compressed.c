/* ID3DXPRTCompBuffer: transfer vectors as clusters with principal components. compress.c computes them. */
#include "d3dx9/prt/prt.h"
#include <math.h>

static void destroy(PrtCompressed *buffer) {
    memory_free(buffer->bases);
    memory_free(buffer);
}

DEFINE_UNKNOWN(compressed, ID3DXPRTCompBuffer, PrtCompressed, destroy, &IID_ID3DXPRTCompBuffer)
DEFINE_SHAPE_METHODS(ID3DXPRTCompBuffer, PrtCompressed)

static UINT WINAPI get_clusters(ID3DXPRTCompBuffer *self) { return ((PrtCompressed *)self)->clusters; }
static UINT WINAPI get_components(ID3DXPRTCompBuffer *self) { return ((PrtCompressed *)self)->components; }

/* Scales each principal component's weights so that the largest in any cluster is 1 or -1, and scales the component
 * itself the other way. */
static HRESULT WINAPI normalize(ID3DXPRTCompBuffer *self) {
    const PrtCompressed *buffer = (PrtCompressed *)self;
    size_t components = buffer->components, dimensions = prt_dimensions(&buffer->shape);
    float *scales = memory_zeroed(components + 1, sizeof *scales);
    if (!scales) return E_OUTOFMEMORY;

    for (size_t sample = 0; sample < buffer->shape.samples; sample++)
        for (size_t i = 0; i < components; i++)
            scales[i] = MAX(fabsf(buffer->weights[sample * components + i]), scales[i]);
    for (size_t i = 0; i < components; i++)
        if (scales[i] == 0) scales[i] = 1;

    for (size_t sample = 0; sample < buffer->shape.samples; sample++)
        for (size_t i = 0; i < components; i++) buffer->weights[sample * components + i] /= scales[i];
    for (size_t cluster = 0; cluster < buffer->clusters; cluster++)
        for (size_t i = 0; i < components; i++) {
            float *component = prt_basis(buffer, cluster) + (i + 1) * dimensions;
            for (size_t d = 0; d < dimensions; d++) component[d] *= scales[i];
        }

    memory_free(scales);
    return D3D_OK;
}

static HRESULT WINAPI extract_basis(ID3DXPRTCompBuffer *self, UINT cluster, float *basis) {
    const PrtCompressed *buffer = (PrtCompressed *)self;
    if (!basis) return INVALID_CALL("ID3DXPRTCompBuffer::ExtractBasis: the array for the basis is null");
    if (cluster >= buffer->clusters)
        return INVALID_CALL("ID3DXPRTCompBuffer::ExtractBasis: the buffer has only %u clusters", buffer->clusters);

    size_t count = (buffer->components + 1) * prt_dimensions(&buffer->shape);
    memcpy(basis, prt_basis(buffer, cluster), count * sizeof *basis);
    return D3D_OK;
}

static HRESULT WINAPI extract_cluster_ids(ID3DXPRTCompBuffer *self, UINT *ids) {
    const PrtCompressed *buffer = (PrtCompressed *)self;
    if (!ids) return INVALID_CALL("ID3DXPRTCompBuffer::ExtractClusterIDs: the array for the IDs is null");
    memcpy(ids, buffer->cluster_ids, buffer->shape.samples * sizeof *ids);
    return D3D_OK;
}

static HRESULT select_weights(ID3DXPRTCompBuffer *self, UINT first, UINT count, PrtColumns *columns) {
    const PrtCompressed *buffer = (PrtCompressed *)self;
    if ((uint64_t)first + count > buffer->components)
        return INVALID_CALL("the compressed PRT buffer has only %u PCA weights a sample", buffer->components);
    *columns = (PrtColumns){&buffer->shape, buffer->weights + first, buffer->components, count};
    return D3D_OK;
}

static HRESULT WINAPI extract_weights(ID3DXPRTCompBuffer *self, UINT first, UINT count, float *weights) {
    NAME_CALL("ID3DXPRTCompBuffer::ExtractPCA");
    if (!weights) return INVALID_CALL("the array for the weights is null");
    PrtColumns columns;
    HRESULT result = select_weights(self, first, count, &columns);
    if (FAILED(result)) return result;

    for (size_t i = 0; i < columns.shape->samples; i++)
        memcpy(weights + i * count, columns.first + i * columns.stride, count * sizeof *weights);
    return D3D_OK;
}

static HRESULT WINAPI extract_texture(ID3DXPRTCompBuffer *self, UINT first, UINT count, IDirect3DTexture9 *texture) {
    NAME_CALL("ID3DXPRTCompBuffer::ExtractTexture");
    PrtColumns columns;
    HRESULT result = select_weights(self, first, count, &columns);
    return FAILED(result) ? result : prt_extract_to_texture(columns, texture);
}

static HRESULT WINAPI extract_to_mesh(ID3DXPRTCompBuffer *self, UINT count, D3DDECLUSAGE usage, UINT first_index,
                                      ID3DXMesh *mesh) {
    NAME_CALL("ID3DXPRTCompBuffer::ExtractToMesh");
    PrtColumns columns;
    HRESULT result = select_weights(self, 0, count, &columns);
    return FAILED(result) ? result : prt_extract_to_mesh(columns, usage, first_index, mesh);
}

static const ID3DXPRTCompBufferVtbl methods = {
    UNKNOWN_METHODS(compressed),
    SHAPE_METHODS,
    .GetNumClusters = get_clusters,
    .GetNumPCA = get_components,
    .NormalizeData = normalize,
    .ExtractBasis = extract_basis,
    .ExtractClusterIDs = extract_cluster_ids,
    .ExtractPCA = extract_weights,
    .ExtractTexture = extract_texture,
    .ExtractToMesh = extract_to_mesh,
};

double prt_compressed_size(const PrtShape *shape, uint32_t clusters, uint32_t components) {
    double basis_words = (double)clusters * shape->coefficients * shape->channels;
    return (basis_words + shape->samples) * ((double)components + 1) * sizeof(float);
}

HRESULT prt_compressed_create(PrtShape shape, uint32_t clusters, uint32_t components, PrtCompressed **buffer) {
    *buffer = NULL;
    double size = prt_compressed_size(&shape, clusters, components);
    if (size > PRT_MAX_BYTES) {
        log_warning("a compressed PRT buffer must be smaller than 2 GiB");
        return E_OUTOFMEMORY;
    }

    PrtCompressed made = {{&methods}, 1, shape, clusters, components, .bases = memory_zeroed(1, (size_t)size)};
    if (!made.bases) return E_OUTOFMEMORY;
    made.weights = prt_basis(&made, clusters);
    made.cluster_ids = (uint32_t *)(made.weights + (size_t)shape.samples * components);

    *buffer = memory_duplicate(&made, sizeof made);
    if (*buffer) return D3D_OK;
    memory_free(made.bases);
    return E_OUTOFMEMORY;
}
