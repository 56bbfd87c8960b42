/* ID3DXPRTBuffer: transfer vectors as they come from a simulator, one for each sample. */
#include "d3dx9/prt/prt.h"

static void destroy(PrtBuffer *buffer) {
    RELEASE(buffer->gutter_helper);
    memory_free(buffer->values);
    memory_free(buffer);
}

DEFINE_UNKNOWN(buffer, ID3DXPRTBuffer, PrtBuffer, destroy, &IID_ID3DXPRTBuffer)
DEFINE_SHAPE_METHODS(ID3DXPRTBuffer, PrtBuffer)

double prt_buffer_size(const PrtShape *shape) {
    return (double)shape->samples * shape->coefficients * shape->channels * sizeof(float);
}

static size_t count_values(const PrtShape *shape) { return shape->samples * prt_dimensions(shape); }

static float *allocate_values(const PrtShape *shape) {
    if (prt_buffer_size(shape) <= PRT_MAX_BYTES) return memory_zeroed(MAX(count_values(shape), 1), sizeof(float));
    log_warning("a PRT buffer must be smaller than 2 GiB");
    return NULL;
}

static HRESULT WINAPI resize(ID3DXPRTBuffer *self, UINT samples) {
    NAME_CALL("ID3DXPRTBuffer::Resize");
    PrtBuffer *buffer = (PrtBuffer *)self;
    PrtShape shape = buffer->shape;
    shape.samples = samples;
    float *values = allocate_values(&shape);
    if (!values) return E_OUTOFMEMORY;

    memcpy(values, buffer->values, MIN(count_values(&shape), count_values(&buffer->shape)) * sizeof(float));
    memory_free(buffer->values);
    buffer->values = values;
    buffer->shape = shape;
    return D3D_OK;
}

static HRESULT WINAPI lock(ID3DXPRTBuffer *self, UINT first, UINT count, float **values) {
    PrtBuffer *buffer = (PrtBuffer *)self;
    if (!values) return INVALID_CALL("ID3DXPRTBuffer::LockBuffer: the pointer for the data is null");
    if (first >= buffer->shape.samples || count > buffer->shape.samples - first)
        return INVALID_CALL("ID3DXPRTBuffer::LockBuffer: the buffer has only %u samples", buffer->shape.samples);

    *values = buffer->values + first * prt_dimensions(&buffer->shape);
    return D3D_OK;
}

DEFINE_NOTHING_TO_DO(unlock, ID3DXPRTBuffer)

static HRESULT WINAPI scale(ID3DXPRTBuffer *self, float factor) {
    PrtBuffer *buffer = (PrtBuffer *)self;
    for (size_t i = 0, count = count_values(&buffer->shape); i < count; i++) buffer->values[i] *= factor;
    return D3D_OK;
}

static HRESULT WINAPI add(ID3DXPRTBuffer *self, ID3DXPRTBuffer *other) {
    PrtBuffer *buffer = (PrtBuffer *)self;
    const PrtBuffer *addend = (const PrtBuffer *)other;
    if (!addend) return INVALID_CALL("ID3DXPRTBuffer::AddBuffer: the other buffer is null");
    if (memcmp(&buffer->shape, &addend->shape, sizeof buffer->shape) != 0)
        return INVALID_CALL("ID3DXPRTBuffer::AddBuffer: the buffers must have the same dimensions");

    for (size_t i = 0, count = count_values(&buffer->shape); i < count; i++) buffer->values[i] += addend->values[i];
    return D3D_OK;
}

static HRESULT WINAPI attach_gutter_helper(ID3DXPRTBuffer *self, ID3DXTextureGutterHelper *helper) {
    PrtBuffer *buffer = (PrtBuffer *)self;
    RETAIN(helper);
    RELEASE(buffer->gutter_helper);
    buffer->gutter_helper = helper;
    return D3D_OK;
}

static HRESULT WINAPI release_gutter_helper(ID3DXPRTBuffer *self) { return attach_gutter_helper(self, NULL); }

static HRESULT WINAPI apply_gutter_helper(ID3DXPRTBuffer *self) {
    NAME_CALL("ID3DXPRTBuffer::EvalGH");
    ID3DXTextureGutterHelper *gutter_helper = ((PrtBuffer *)self)->gutter_helper;
    if (!gutter_helper) return INVALID_CALL("no gutter helper is attached");
    return CALL(gutter_helper, ApplyGuttersPRT, self);
}

static HRESULT WINAPI extract_texture(ID3DXPRTBuffer *self, UINT channel, UINT first, UINT count,
                                      IDirect3DTexture9 *texture) {
    NAME_CALL("ID3DXPRTBuffer::ExtractTexture");
    const PrtBuffer *buffer = (PrtBuffer *)self;
    const PrtShape *shape = &buffer->shape;
    if (channel >= shape->channels || (uint64_t)first + count > shape->coefficients)
        return INVALID_CALL("the buffer has only %u channels of %u coefficients", shape->channels, shape->coefficients);

    const float *values = buffer->values + (size_t)channel * shape->coefficients + first;
    return prt_extract_to_texture((PrtColumns){shape, values, prt_dimensions(shape), count}, texture);
}

static HRESULT WINAPI extract_to_mesh(ID3DXPRTBuffer *self, UINT count, D3DDECLUSAGE usage, UINT first_index,
                                      ID3DXMesh *mesh) {
    NAME_CALL("ID3DXPRTBuffer::ExtractToMesh");
    const PrtBuffer *buffer = (PrtBuffer *)self;
    const PrtShape *shape = &buffer->shape;
    if (shape->channels != 1) return INVALID_CALL("the buffer must have one channel, not %u", shape->channels);
    if (count > shape->coefficients) return INVALID_CALL("the buffer has only %u coefficients", shape->coefficients);

    return prt_extract_to_mesh((PrtColumns){shape, buffer->values, shape->coefficients, count}, usage, first_index,
                               mesh);
}

static const ID3DXPRTBufferVtbl methods = {
    UNKNOWN_METHODS(buffer),
    SHAPE_METHODS,
    .Resize = resize,
    .LockBuffer = lock,
    .UnlockBuffer = unlock,
    .ScaleBuffer = scale,
    .AddBuffer = add,
    .AttachGH = attach_gutter_helper,
    .ReleaseGH = release_gutter_helper,
    .EvalGH = apply_gutter_helper,
    .ExtractTexture = extract_texture,
    .ExtractToMesh = extract_to_mesh,
};

HRESULT prt_buffer_create(PrtShape shape, PrtBuffer **buffer) {
    if (!buffer) return INVALID_CALL("the pointer for the buffer is null");
    *buffer = NULL;
    if (!shape.samples || !shape.coefficients || !shape.channels)
        return INVALID_CALL("a PRT buffer needs at least one sample, coefficient and channel");

    PrtBuffer made = {.iface = {&methods}, .references = 1, .shape = shape, .values = allocate_values(&shape)};
    if (made.values) *buffer = memory_duplicate(&made, sizeof made);
    if (*buffer) return D3D_OK;
    memory_free(made.values);
    return E_OUTOFMEMORY;
}

HRESULT WINAPI D3DXCreatePRTBuffer(UINT samples, UINT coefficients, UINT channels, ID3DXPRTBuffer **buffer) {
    NAME_CALL("D3DXCreatePRTBuffer");
    PrtShape shape = {.samples = samples, .coefficients = coefficients, .channels = channels};
    return prt_buffer_create(shape, (PrtBuffer **)buffer);
}

HRESULT WINAPI D3DXCreatePRTBufferTex(UINT width, UINT height, UINT coefficients, UINT channels,
                                      ID3DXPRTBuffer **buffer) {
    NAME_CALL("D3DXCreatePRTBufferTex");
    uint32_t samples = (uint32_t)MIN((uint64_t)width * height, UINT32_MAX);
    return prt_buffer_create((PrtShape){samples, coefficients, channels, width, height, true}, (PrtBuffer **)buffer);
}
