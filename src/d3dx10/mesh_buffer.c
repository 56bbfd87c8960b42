/* ID3DX10MeshBuffer, a block of memory that a mesh shares with the program. */
#include "d3dx10/mesh.h"

DEFINE_UNKNOWN(buffer, ID3DX10MeshBuffer, MeshBuffer, memory_free, &IID_ID3DX10MeshBuffer)

static HRESULT WINAPI map(MeshBuffer *buffer, void **data, SIZE_T *size) {
    buffer->maps++;
    if (data) *data = buffer->bytes;
    if (size) *size = buffer->size;
    return S_OK;
}

static HRESULT WINAPI unmap(MeshBuffer *buffer) {
    return com_decrement_unless_zero(&buffer->maps) ? S_OK
                                                    : FAILURE("ID3DX10MeshBuffer::Unmap: the buffer is not mapped");
}

static SIZE_T WINAPI get_size(MeshBuffer *buffer) { return buffer->size; }

HRESULT mesh_buffer_replace(MeshBuffer **buffer, const void *items, size_t count, size_t item_size) {
    static const ID3DX10MeshBufferVtbl methods = {
        UNKNOWN_METHODS(buffer),
        METHOD(ID3DX10MeshBuffer, Map, map),
        METHOD(ID3DX10MeshBuffer, Unmap, unmap),
        METHOD(ID3DX10MeshBuffer, GetSize, get_size),
    };
    uint64_t size = (uint64_t)count * item_size;
    MeshBuffer *made = size <= INT32_MAX ? memory_zeroed(1, sizeof *made + (size_t)size) : NULL;
    if (!made) return out_of_memory("a mesh's buffer");

    made->iface.lpVtbl = &methods;
    made->references = 1;
    made->size = (size_t)size;
    if (items) memcpy(made->bytes, items, made->size);
    com_release(*buffer);
    *buffer = made;
    return S_OK;
}

void mesh_data_release(MeshData *data) {
    for (size_t slot = 0; slot < MESH_SLOTS; slot++) RELEASE(data->vertices[slot]);
    RELEASE(data->indices);
    RELEASE(data->attributes);
    RELEASE(data->adjacency);
    RELEASE(data->representatives);
}
