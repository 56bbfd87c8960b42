/* Setters and getters of bound objects: textures, vertex streams, indices, the declaration and shaders. */
#include "d3d9/methods.h"
#include "d3d9/state/slot_store.h"

void state_bind_stream(D3d9State *state, uint32_t index, D3d9Stream stream) {
    slot_store(state, SLOT_STREAM, index, 1, &stream);
}
void state_bind_indices(D3d9State *state, D3d9Buffer *buffer) { slot_store(state, SLOT_INDICES, 0, 1, &buffer); }

void state_note_texture_change(D3d9State *state, const D3d9Texture *texture) {
    for (uint32_t i = 0; i < STATE_SAMPLERS; i++) {
        if (state->textures[i] != texture) continue;
        state->dirty |= DIRTY_TEXTURES;
        state->dirty_textures |= 1u << i;
    }
}

#define SINGLE_OBJECT(name, Name, slot, Interface) \
    static HRESULT WINAPI set_##name(IDirect3DDevice9Ex *self, Interface *name) { \
        if (object_is_foreign((D3d9Device *)self, name)) \
            return REFUSE("Set" #Name ": the object belongs to another device"); \
        return slot_set((D3d9Device *)self, slot, 0, 1, &name); \
    } \
    static HRESULT WINAPI get_##name(IDirect3DDevice9Ex *self, Interface **name) { \
        return slot_get("Get" #Name, (D3d9Device *)self, slot, 0, 1, name); \
    }
SINGLE_OBJECT(declaration, VertexDeclaration, SLOT_DECLARATION, IDirect3DVertexDeclaration9)
SINGLE_OBJECT(indices, Indices, SLOT_INDICES, IDirect3DIndexBuffer9)
SINGLE_OBJECT(vertex_shader, VertexShader, SLOT_VERTEX_SHADER, IDirect3DVertexShader9)
SINGLE_OBJECT(pixel_shader, PixelShader, SLOT_PIXEL_SHADER, IDirect3DPixelShader9)

static HRESULT WINAPI set_texture(IDirect3DDevice9Ex *self, DWORD sampler, IDirect3DBaseTexture9 *texture) {
    uint32_t number = sampler_number(sampler);
    if (object_is_foreign((D3d9Device *)self, texture)) return REFUSE("SetTexture: pTexture belongs to another device");
    return LIKELY(number < STATE_SAMPLERS) ? slot_set((D3d9Device *)self, SLOT_TEXTURE, number, 1, &texture) : D3D_OK;
}

static HRESULT WINAPI get_texture(IDirect3DDevice9Ex *self, DWORD sampler, IDirect3DBaseTexture9 **texture) {
    uint32_t number = sampler_number(sampler);
    if (!texture) return REFUSE("GetTexture: ppTexture is null");
    *texture = NULL;
    return number < STATE_SAMPLERS ? slot_get("GetTexture", (D3d9Device *)self, SLOT_TEXTURE, number, 1, texture)
                                   : D3D_OK;
}

static HRESULT WINAPI set_fvf(IDirect3DDevice9Ex *self, DWORD fvf) {
    ENTER_DEVICE(self);
    if (!fvf) return D3D_OK;
    D3d9Declaration *declaration = declaration_of_fvf(device, fvf);
    return declaration ? slot_set(device, SLOT_DECLARATION, 0, 1, &declaration) : out_of_memory("a vertex declaration");
}

static HRESULT WINAPI get_fvf(IDirect3DDevice9Ex *self, DWORD *fvf) {
    ENTER_DEVICE(self);
    if (!fvf) return REFUSE("GetFVF: pFVF is null");
    *fvf = device->state.declaration ? device->state.declaration->fvf : 0;
    return D3D_OK;
}

static HRESULT WINAPI set_stream(IDirect3DDevice9Ex *self, UINT index, IDirect3DVertexBuffer9 *buffer, UINT offset,
                                 UINT stride) {
    ENTER_DEVICE(self);
    if (UNLIKELY(index >= STATE_STREAMS)) return REFUSE("SetStreamSource: there is no stream %u", index);
    if (object_is_foreign(device, buffer)) return REFUSE("SetStreamSource: pStreamData belongs to another device");

    /* Unbinding a buffer keeps the stream's offset and stride. */
    const D3d9Stream *current = &device->state.streams[index];
    D3d9Stream stream = {(D3d9Buffer *)buffer, buffer ? offset : current->offset, buffer ? stride : current->stride};
    return slot_set(device, SLOT_STREAM, index, 1, &stream);
}

static HRESULT WINAPI get_stream(IDirect3DDevice9Ex *self, UINT index, IDirect3DVertexBuffer9 **buffer, UINT *offset,
                                 UINT *stride) {
    ENTER_DEVICE(self);
    if (index >= STATE_STREAMS) return DECLINE("GetStreamSource: there is no stream %u", index);
    if (!buffer) return REFUSE("GetStreamSource: ppStreamData is null");
    const D3d9Stream *stream = &device->state.streams[index];
    *buffer = object_share(stream->buffer);
    if (offset) *offset = stream->offset;
    if (stride) *stride = stream->stride;
    return D3D_OK;
}

static HRESULT WINAPI set_frequency(IDirect3DDevice9Ex *self, UINT index, UINT frequency) {
    if (UNLIKELY(index >= STATE_STREAMS)) return REFUSE("SetStreamSourceFreq: there is no stream %u", index);
    if (!frequency) return REFUSE("SetStreamSourceFreq: the frequency cannot be 0");
    if (frequency & D3DSTREAMSOURCE_INSTANCEDATA && (!index || frequency & D3DSTREAMSOURCE_INDEXEDDATA))
        return REFUSE("SetStreamSourceFreq: D3DSTREAMSOURCE_INSTANCEDATA is not for stream 0, "
                      "and excludes D3DSTREAMSOURCE_INDEXEDDATA");
    return slot_set((D3d9Device *)self, SLOT_FREQUENCY, index, 1, &frequency);
}

static HRESULT WINAPI get_frequency(IDirect3DDevice9Ex *self, UINT index, UINT *frequency) {
    if (index >= STATE_STREAMS) return DECLINE("GetStreamSourceFreq: there is no stream %u", index);
    return slot_get("GetStreamSourceFreq", (D3d9Device *)self, SLOT_FREQUENCY, index, 1, frequency);
}

void binding_add_methods(D3d9DeviceMethods *methods) {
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
