/* ProcessVertices: runs only the vertex stage, and writes its outputs into a vertex buffer. */
#include "base/system/cpu.h"
#include "d3d9/draw/internal.h"

enum { VERTICES_AT_ONCE = 1024 };

/* The layout of the vertices that ProcessVertices writes. For each vertex the renderer returns one output per element,
 * followed by the fog factor. */
typedef struct {
    uint32_t count, stride;
    RenderElement elements[IR_MAX_SLOTS - 1];
    uint32_t semantics[IR_MAX_SLOTS];
    bool to_screen, fogs;
} ProcessedVertexLayout;

/* Whether fixed function would pass the element through unchanged. D3DPV_DONOTCOPYDATA leaves such elements alone. */
static bool is_copied(const D3d9DrawPath *draw, D3DVERTEXELEMENT9 element) {
    const FixedVertexKey *key = &draw->vertex_key.fixed;
    if (draw->vertex_shader) return false;
    if (element.Usage == D3DDECLUSAGE_COLOR) return !key->lighting.enabled && !(element.UsageIndex && key->fog_mode);
    if (element.Usage != D3DDECLUSAGE_TEXCOORD || element.UsageIndex >= STATE_STAGES) return false;
    return !key->coordinates[element.UsageIndex].generation && !key->coordinates[element.UsageIndex].transformed;
}

static ProcessedVertexLayout make_layout(const D3d9DrawPath *draw, const D3d9Declaration *declaration, DWORD flags) {
    const D3d9State *state = &draw->device->state;
    ProcessedVertexLayout layout = {.stride = declaration->vertex_sizes[0],
                                    .to_screen = declaration->pretransformed && !state->declaration->pretransformed};
    layout.fogs = state->render[D3DRS_FOGENABLE] && (draw->vertex_shader || draw->vertex_key.fixed.fog_mode);

    for (uint32_t i = 0; i < declaration->count && layout.count < COUNT_OF(layout.elements); i++) {
        RenderElement element = declaration->render_elements[i];
        if (element.stream || (flags & D3DPV_DONOTCOPYDATA && is_copied(draw, declaration->elements[i]))) continue;
        if (element.semantic == USAGE_SEMANTIC(D3DDECLUSAGE_POSITION, 0))
            element.semantic = IR_SEMANTIC(IR_POSITION, 0);
        if (element.semantic == USAGE_SEMANTIC(D3DDECLUSAGE_PSIZE, 0)) element.semantic = IR_SEMANTIC(IR_POINT_SIZE, 0);
        layout.semantics[layout.count] = element.semantic;
        layout.elements[layout.count++] = element;
    }

    layout.semantics[layout.count] = FOG_SEMANTIC;
    return layout;
}

static void project(const D3DVIEWPORT9 *view, float position[4]) {
    float rhw = 1 / position[3], half_width = (float)view->Width / 2, half_height = (float)view->Height / 2;
    position[0] = position[0] * rhw * half_width + ((float)view->X + half_width);
    position[1] = ((float)view->Y + half_height) - position[1] * rhw * half_height;
    position[2] = position[2] * rhw * (view->MaxZ - view->MinZ) + view->MinZ;
    position[3] = rhw;
}

static void write_vertices(const D3d9State *state, const ProcessedVertexLayout *layout, float (*outputs)[4],
                           uint32_t count, uint8_t *bytes) {
    uint32_t mode = cpu_enter_float_mode(), step = layout->count + 1;
    for (uint32_t i = 0; i < layout->count; i++) {
        RenderElement element = layout->elements[i];
        for (float(*vertex)[4] = outputs; vertex < outputs + count * step; vertex += step) {
            if (layout->to_screen && element.semantic == IR_SEMANTIC(IR_POSITION, 0))
                project(&state->viewport, vertex[i]);
            if (layout->fogs && element.semantic == USAGE_SEMANTIC(D3DDECLUSAGE_COLOR, 1))
                vertex[i][3] = vertex[layout->count][0];
        }

        format_convert(element.format, bytes + element.offset, layout->stride, FORMAT_R32G32B32A32_FLOAT, outputs[i],
                       step * sizeof *outputs, 1, count, 0);
    }
    cpu_restore_float_mode(mode);
}

static bool process(D3d9Device *device, const ProcessedVertexLayout *layout, uint32_t first, uint32_t count,
                    D3d9Buffer *buffer, size_t offset) {
    uint32_t step = layout->count + 1;
    float(*outputs)[4] = memory_allocate((size_t)MIN(count, (uint32_t)VERTICES_AT_ONCE) * step * sizeof *outputs);
    bool succeeded = outputs;
    for (uint32_t done = 0; succeeded && done < count; done += VERTICES_AT_ONCE) {
        uint32_t now = MIN(count - done, (uint32_t)VERTICES_AT_ONCE);

        /* Outputs that the vertex stage does not write keep these defaults: white for the diffuse colour, and else
         * 0. */
        for (uint32_t i = 0; i < now * step * 4; i++)
            outputs[i / 4][i % 4] = layout->semantics[i / 4 % step] == USAGE_SEMANTIC(D3DDECLUSAGE_COLOR, 0) ? 1 : 0;

        succeeded = render_process_vertices(device->renderer, &device->draw->render, first + done, now,
                                            layout->semantics, step, outputs);
        if (!succeeded) break;

        uint8_t *bytes = render_buffer_map(buffer->storage, RENDER_MAP_WRITE);
        write_vertices(&device->state, layout, outputs, now, bytes + offset + (size_t)done * layout->stride);
        render_buffer_unmap(buffer->storage);
    }
    memory_free(outputs);
    return succeeded;
}

HRESULT WINAPI draw_process_vertices(IDirect3DDevice9Ex *self, UINT first, UINT destination_first, UINT count,
                                     IDirect3DVertexBuffer9 *destination, IDirect3DVertexDeclaration9 *described,
                                     DWORD flags) {
    ENTER_DEVICE(self);
    D3d9Buffer *buffer = (D3d9Buffer *)destination;
    if (!buffer || (!described && !buffer->fvf))
        return REFUSE("ProcessVertices needs a buffer with an FVF, or a buffer and a declaration");

    const D3d9Declaration *declaration =
        described ? (const D3d9Declaration *)described : declaration_of_fvf(device, buffer->fvf);
    if (!declaration) return E_OUTOFMEMORY;

    HRESULT result = draw_prepare(device->draw, "ProcessVertices");
    if (FAILED(result)) return result;

    ProcessedVertexLayout layout = make_layout(device->draw, declaration, flags);
    if (((uint64_t)destination_first + count) * layout.stride > buffer->size)
        return REFUSE("ProcessVertices: the processed vertices do not fit in the buffer");

    if (!count || !layout.count) return D3D_OK;
    return process(device, &layout, first, count, buffer, (size_t)destination_first * layout.stride) ? D3D_OK
                                                                                                     : E_OUTOFMEMORY;
}
