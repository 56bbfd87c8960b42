/* Setters and getters of bound objects: textures, vertex streams, indices, the declaration and shaders. */
#include "d3d9/methods.h"
#include "d3d9/slot_store.h"

void state_bind_stream(State *state, uint32_t index, Stream stream) {
    slot_store(state, SLOT_STREAM, index, 1, &stream);
}
void state_bind_indices(State *state, Buffer *buffer) { slot_store(state, SLOT_INDICES, 0, 1, &buffer); }

#define SINGLE_OBJECT(name, slot, Interface) \
    static HRESULT WINAPI set_##name(IDirect3DDevice9Ex *self, Interface *name) { \
        NEED_OWN((Device *)self, name); \
        return slot_set((Device *)self, slot, 0, 1, &name); \
    } \
    static HRESULT WINAPI get_##name(IDirect3DDevice9Ex *self, Interface **name) { \
        return slot_get((Device *)self, slot, 0, 1, name); \
    }
SINGLE_OBJECT(declaration, SLOT_DECLARATION, IDirect3DVertexDeclaration9)
SINGLE_OBJECT(indices, SLOT_INDICES, IDirect3DIndexBuffer9)
SINGLE_OBJECT(vertex_shader, SLOT_VERTEX_SHADER, IDirect3DVertexShader9)
SINGLE_OBJECT(pixel_shader, SLOT_PIXEL_SHADER, IDirect3DPixelShader9)

static HRESULT WINAPI set_texture(IDirect3DDevice9Ex *self, DWORD sampler, IDirect3DBaseTexture9 *texture) {
    uint32_t number = sampler_number(sampler);
    NEED_OWN((Device *)self, texture);
    return LIKELY(number < STATE_SAMPLERS) ? slot_set((Device *)self, SLOT_TEXTURE, number, 1, &texture) : D3D_OK;
}

static HRESULT WINAPI get_texture(IDirect3DDevice9Ex *self, DWORD sampler, IDirect3DBaseTexture9 **texture) {
    uint32_t number = sampler_number(sampler);
    NEED(texture);
    *texture = NULL;
    return number < STATE_SAMPLERS ? slot_get((Device *)self, SLOT_TEXTURE, number, 1, texture) : D3D_OK;
}

static HRESULT WINAPI set_fvf(IDirect3DDevice9Ex *self, DWORD fvf) {
    ENTER_DEVICE(self);
    if (!fvf) return D3D_OK;
    Declaration *declaration = declaration_of_fvf(device, fvf);
    return declaration ? slot_set(device, SLOT_DECLARATION, 0, 1, &declaration) : out_of_memory("a vertex declaration");
}

static HRESULT WINAPI get_fvf(IDirect3DDevice9Ex *self, DWORD *fvf) {
    ENTER_DEVICE(self);
    NEED(fvf);
    *fvf = device->state.declaration ? device->state.declaration->fvf : 0;
    return D3D_OK;
}

#define NEED_STREAM(index) \
    if (UNLIKELY((index) >= STATE_STREAMS)) return REFUSE("there is no stream %u", index)

static HRESULT WINAPI set_stream(IDirect3DDevice9Ex *self, UINT index, IDirect3DVertexBuffer9 *buffer, UINT offset,
                                 UINT stride) {
    ENTER_DEVICE(self);
    NEED_STREAM(index);
    NEED_OWN(device, buffer);
    /* Taking the buffer away leaves the offset and the stride. */
    const Stream *current = &device->state.streams[index];
    Stream stream = {(Buffer *)buffer, buffer ? offset : current->offset, buffer ? stride : current->stride};
    return slot_set(device, SLOT_STREAM, index, 1, &stream);
}

static HRESULT WINAPI get_stream(IDirect3DDevice9Ex *self, UINT index, IDirect3DVertexBuffer9 **buffer, UINT *offset,
                                 UINT *stride) {
    ENTER_DEVICE(self);
    NEED_STREAM(index);
    NEED(buffer);
    const Stream *stream = &device->state.streams[index];
    *buffer = object_share(stream->buffer);
    if (offset) *offset = stream->offset;
    if (stride) *stride = stream->stride;
    return D3D_OK;
}

static HRESULT WINAPI set_frequency(IDirect3DDevice9Ex *self, UINT index, UINT frequency) {
    NEED_STREAM(index);
    if (!frequency) return REFUSE("SetStreamSourceFreq: the frequency cannot be 0");
    if (frequency & D3DSTREAMSOURCE_INSTANCEDATA && (!index || frequency & D3DSTREAMSOURCE_INDEXEDDATA))
        return REFUSE("SetStreamSourceFreq: instance data cannot be in stream 0, or be indexed data too");
    return slot_set((Device *)self, SLOT_FREQUENCY, index, 1, &frequency);
}

static HRESULT WINAPI get_frequency(IDirect3DDevice9Ex *self, UINT index, UINT *frequency) {
    NEED_STREAM(index);
    return slot_get((Device *)self, SLOT_FREQUENCY, index, 1, frequency);
}

void binding_add_methods(DeviceMethods *methods) {
    methods->SetVertexDeclaration = set_declaration;
    methods->GetVertexDeclaration = get_declaration;
    methods->SetIndices = set_indices;
    methods->GetIndices = get_indices;
    methods->SetVertexShader = set_vertex_shader;
    methods->GetVertexShader = get_vertex_shader;
    methods->SetPixelShader = set_pixel_shader;
    methods->GetPixelShader = get_pixel_shader;
    methods->SetTexture = set_texture;
    methods->GetTexture = get_texture;
    methods->SetFVF = set_fvf;
    methods->GetFVF = get_fvf;
    methods->SetStreamSource = set_stream;
    methods->GetStreamSource = get_stream;
    methods->SetStreamSourceFreq = set_frequency;
    methods->GetStreamSourceFreq = get_frequency;
}
