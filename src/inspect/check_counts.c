/* Finds vertex counts, index counts and strides that do not fit a draw's buffers or topology. */
#include "inspect/inspector.h"

/* How much of each vertex a draw uses in one stream, in bytes from the vertex's start. */
typedef struct {
    uint32_t declared; /* Where the last element ends. */
    uint32_t needed;   /* Where the components that the shader reads end. Each element counts for at least a byte. */
    bool is_read;
} StreamExtent;

/* Extends a StreamExtent to cover one vertex element. Only the components that the shader reads count as needed:
 * programs fetch a float3 as four floats and ignore the fourth. */
static void add_element(const InspectedDraw *subject, const RenderElement *element, StreamExtent *extent) {
    const FormatInfo *format = format_info(element->format);
    uint32_t components = inspect_read_components(subject, IR_VERTEX, element->semantic), bytes = 1;
    FOR_EACH_BIT (i, components) {
        const FormatChannel *channel = &format->channels[i];
        bytes = MAX(bytes, DIVIDE_UP((uint32_t)channel->offset + channel->bits, 8));
    }

    extent->declared = MAX(extent->declared, (uint32_t)element->offset + format->bytes);
    extent->needed = MAX(extent->needed, element->offset + bytes);
    extent->is_read |= components != 0;
}

/* Returns one more than the highest vertex index that the draw reads. */
static uint64_t count_read_vertices(const InspectedDraw *subject) {
    if (!subject->indices) return (uint64_t)subject->call.first + subject->call.count;
    uint32_t greatest = 0, indices[3];
    for (uint32_t primitive = 0; primitive < subject->primitive_count; primitive++) {
        subject_primitive_indices(subject, primitive, indices);
        for (uint32_t i = 0; i < subject->vertices_per_primitive; i++)
            greatest = MAX(greatest, indices[i] + (uint32_t)subject->call.base_vertex);
    }
    return (uint64_t)greatest + 1;
}

/* Checks a Direct3D 9 line list for an odd vertex, given how many vertices the buffer holds and how many the draw
 * reads. Such draws count primitives, so the odd vertex shows only as a last one in the buffer that no draw uses. */
static void check_last_vertex(const InspectedDraw *subject, const RenderBuffer *buffer, uint64_t held, uint64_t read) {
    bool is_line_list = subject->call.topology == RENDER_LINES && !subject->indices && !subject->call.first;
    if (held % 2 && held == read) inspect_excuse(subject->inspector, MISTAKE_VERTEX_LEFT_OVER, buffer);
    if (is_line_list && held == read + 1)
        inspect_suspect(subject->inspector, MISTAKE_VERTEX_LEFT_OVER, buffer,
                        "D3DPT_LINELIST takes vertices in pairs, so the last of the buffer's %.0f is not drawn",
                        (double)held);
}

static void check_stream(const InspectedDraw *subject, uint32_t index, StreamExtent extent) {
    Inspector *inspector = subject->inspector;
    const InspectFrontEnd *front_end = &inspector->front_end;
    const RenderStream *stream = &subject->state->streams[index];
    const char *kind = front_end->api == INSPECT_D3D9 ? "stream" : "input slot";
    uint32_t number = inspect_input_slot(inspector, index);
    if (stream->stride && stream->stride < extent.needed) {
        inspect_found(inspector, MISTAKE_SHORT_STRIDE, "%s %u has a stride of %u bytes, but its vertices take %u", kind,
                      number, stream->stride, extent.declared);
        return;
    }

    bool moves_with_vertices = stream->buffer && stream->stride && !stream->instance_step;
    if (!extent.is_read || !moves_with_vertices || findings_have(subject->inspector, MISTAKE_PAST_THE_BUFFER)) return;

    size_t size = render_buffer_size(stream->buffer), rest = size - MIN(size, stream->offset);
    uint64_t held = rest < extent.needed ? 0 : (rest - extent.needed) / stream->stride + 1;
    uint64_t read = count_read_vertices(subject);
    if (read > held)
        inspect_found(inspector, MISTAKE_PAST_THE_BUFFER, "it reads %.0f vertices of %s %u, which holds %.0f",
                      (double)read, kind, number, (double)held);
    if (front_end->api == INSPECT_D3D9) check_last_vertex(subject, stream->buffer, held, read);
}

void check_counts(const InspectedDraw *subject) {
    const RenderDraw *call = &subject->call;
    if (call->count < subject->asked_count)
        inspect_found(subject->inspector, MISTAKE_PAST_THE_BUFFER,
                      "it reads %u indices, but the buffer has only %u from there", subject->asked_count, call->count);
    else if ((call->topology == RENDER_LINES || call->topology == RENDER_TRIANGLES) &&
             call->count % subject->vertices_per_primitive)
        inspect_found(subject->inspector, MISTAKE_VERTEX_LEFT_OVER, "%u vertices in a list of %s leave %u over",
                      call->count, subject->vertices_per_primitive == 2 ? "lines" : "triangles",
                      call->count % subject->vertices_per_primitive);

    const RenderPipelineState *pipeline = &subject->state->pipeline;
    StreamExtent extents[RENDER_MAX_STREAMS] = {0};
    for (uint32_t i = 0; i < pipeline->element_count; i++)
        add_element(subject, &pipeline->elements[i], &extents[pipeline->elements[i].stream]);
    for (uint32_t i = 0; i < RENDER_MAX_STREAMS; i++)
        if (extents[i].declared) check_stream(subject, i, extents[i]);
}
