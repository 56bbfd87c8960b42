/* Precomputed radiance transfer (PRT). Each sample, a vertex or a texel, has a vector of coefficients for each colour
 * channel, which says how light from around the model leaves that point.
 *
 * A compressed buffer sorts the samples into clusters. A cluster has a mean vector and a few principal components, and
 * a sample is its cluster's mean plus a weighted sum of those. */
#pragma once
#include "d3dx9/d3dx.h"

/* The most bytes of data in one buffer. With its header, such a buffer is still a file that D3DX reads. */
enum { PRT_MAX_BYTES = INT32_MAX - 64 };

/* The dimensions of a PRT buffer, compressed or not. Both .prt and .pca files start with exactly these six words. */
typedef struct {
    uint32_t samples, coefficients, channels;
    uint32_t width, height, is_texture;
} PrtShape;

static inline size_t prt_dimensions(const PrtShape *shape) { return (size_t)shape->coefficients * shape->channels; }

typedef struct {
    ID3DXPRTBuffer iface;
    atomic_uint references;
    PrtShape shape;
    float *values; /* By sample, then channel, then coefficient. */
    ID3DXTextureGutterHelper *gutter_helper;
} PrtBuffer;

/* A compressed buffer. Its three arrays follow one another in one block, as they do in a file. */
typedef struct {
    ID3DXPRTCompBuffer iface;
    atomic_uint references;
    PrtShape shape;
    uint32_t clusters, components;
    float *bases;          /* For each cluster, the mean and then the principal components. */
    float *weights;        /* For each sample, one for each principal component. */
    uint32_t *cluster_ids; /* The cluster of each sample. */
} PrtCompressed;

static inline float *prt_basis(const PrtCompressed *buffer, size_t cluster) {
    return buffer->bases + cluster * (buffer->components + 1) * prt_dimensions(&buffer->shape);
}

/* Defines GetNumSamples and the other methods that return a member of a Type's PrtShape. */
#define DEFINE_SHAPE_METHODS(Interface, Type) \
    static UINT WINAPI get_samples(Interface *self) { return ((Type *)self)->shape.samples; } \
    static UINT WINAPI get_coefficients(Interface *self) { return ((Type *)self)->shape.coefficients; } \
    static UINT WINAPI get_channels(Interface *self) { return ((Type *)self)->shape.channels; } \
    static BOOL WINAPI is_texture(Interface *self) { return ((Type *)self)->shape.is_texture != 0; } \
    static UINT WINAPI get_width(Interface *self) { return ((Type *)self)->shape.width; } \
    static UINT WINAPI get_height(Interface *self) { return ((Type *)self)->shape.height; }
#define SHAPE_METHODS \
    .GetNumSamples = get_samples, .GetNumCoeffs = get_coefficients, .GetNumChannels = get_channels, \
    .IsTexture = is_texture, .GetWidth = get_width, .GetHeight = get_height

/* buffer.c and compressed.c. A size is in bytes, and is a double so that no header can make it overflow. New buffers
 * are full of zeros. */
double prt_buffer_size(const PrtShape *shape);
HRESULT prt_buffer_create(PrtShape shape, PrtBuffer **buffer);
double prt_compressed_size(const PrtShape *shape, uint32_t clusters, uint32_t components);
HRESULT prt_compressed_create(PrtShape shape, uint32_t clusters, uint32_t components, PrtCompressed **buffer);

/* extract.c. PrtColumns selects `count` consecutive floats of each sample, and samples are `stride` floats apart. */
typedef struct {
    const PrtShape *shape;
    const float *first;
    size_t stride;
    uint32_t count;
} PrtColumns;

HRESULT prt_extract_to_texture(PrtColumns columns, IDirect3DTexture9 *texture);
HRESULT prt_extract_to_mesh(PrtColumns columns, D3DDECLUSAGE usage, UINT first_index, ID3DXMesh *mesh);

/* texels.c: the first level of a texture, as four floats for each texel, row after row. */
typedef struct {
    uint32_t width, height;
    D3DXVECTOR4 *colours;
} FloatTexels;

/* texels_allocate and texels_read allocate `colours`, which the caller frees with memory_free even on failure.
 * texels_allocate leaves the colours zero. */
HRESULT texels_allocate(FloatTexels *texels, IDirect3DTexture9 *texture);
HRESULT texels_read(FloatTexels *texels, IDirect3DTexture9 *texture);
HRESULT texels_write(const FloatTexels *texels, IDirect3DTexture9 *texture);

/* files.c. These parse the contents of a whole file. */
HRESULT prt_read_buffer(const void *bytes, size_t size, ID3DXPRTBuffer **buffer);
HRESULT prt_read_compressed(const void *bytes, size_t size, ID3DXPRTCompBuffer **buffer);
