/* Validates a stream-output declaration, and translates it into the renderer's list of output registers and offsets. */
#include "d3d11/pipeline_objects.h"

typedef struct {
    const DxbcSignature *outputs;
    RenderStreamOutput *result;
    RenderOutputEntry *entries;
    uint32_t declared[RENDER_MAX_OUTPUT_BUFFERS]; /* How many entries each buffer has, counting gaps. */
    uint32_t filled_buffers;                      /* A bit for each buffer that has an entry other than a gap. */
    /* For each output register, a mask of the components used so far. */
    uint8_t taken[IR_MAX_STREAMS][IR_MAX_SLOTS];
} StreamOutputBuilder;

static const char *add_output(StreamOutputBuilder *builder, const D3D11_SO_DECLARATION_ENTRY *entry, uint32_t offset) {
    const DxbcElement *element =
        d3d11_find_element(builder->outputs, entry->SemanticName, entry->SemanticIndex, entry->Stream);
    if (!element || element->register_index >= IR_MAX_SLOTS) return "the shader has no output of an entry's semantic";
    if (entry->StartComponent + entry->ComponentCount > __builtin_popcount(element->mask))
        return "an entry has components that its output lacks";

    uint32_t first = (uint32_t)__builtin_ctz(element->mask) + entry->StartComponent;
    uint32_t mask = low_bits(entry->ComponentCount) << first;
    uint8_t *taken = &builder->taken[entry->Stream][element->register_index];
    if (*taken & mask || mask > 15) return "a component is written twice";
    *taken |= mask;

    builder->filled_buffers |= 1u << entry->OutputSlot;
    builder->entries[builder->result->entry_count++] = (RenderOutputEntry){
        entry->Stream, element->register_index, first, entry->ComponentCount, entry->OutputSlot, offset};
    return NULL;
}

static const char *add_entry(StreamOutputBuilder *builder, const D3D11_SO_DECLARATION_ENTRY *entry) {
    uint32_t buffer = entry->OutputSlot;
    if (entry->Stream >= IR_MAX_STREAMS || buffer >= RENDER_MAX_OUTPUT_BUFFERS || !entry->ComponentCount)
        return "an entry has a stream or a slot above 3, or no components";
    if (builder->declared[buffer]++ && builder->result->buffer_streams[buffer] != entry->Stream)
        return "two streams go to one slot";

    builder->result->buffer_streams[buffer] = entry->Stream;
    uint32_t offset = builder->result->strides[buffer];
    builder->result->strides[buffer] += 4u * entry->ComponentCount;

    if (entry->SemanticName) return add_output(builder, entry, offset);
    return entry->SemanticIndex || entry->StartComponent ? "a gap has an index or a first component" : NULL;
}

static const char *resolve_strides(StreamOutputBuilder *builder, const StreamOutputDesc *desc) {
    for (uint32_t buffer = 0; buffer < RENDER_MAX_OUTPUT_BUFFERS; buffer++) {
        if (!builder->declared[buffer]) continue;
        if (!(builder->filled_buffers >> buffer & 1)) return "a slot has only gaps";
        uint32_t *stride = &builder->result->strides[buffer];
        if (desc->stride_count &&
            (buffer >= desc->stride_count || desc->strides[buffer] < *stride || desc->strides[buffer] % 4))
            return "a slot's stride is missing, too small or no multiple of 4";
        if (desc->stride_count) *stride = desc->strides[buffer];
        if (*stride > D3D11_SO_BUFFER_MAX_STRIDE_IN_BYTES) return "a stride is above 2048";
    }
    return NULL;
}

static const char *check_level_10(const StreamOutputBuilder *builder, const StreamOutputDesc *desc) {
    if (desc->rasterized_stream || desc->stride_count > (desc->entry_count > 0))
        return "below feature level 11_0, stream 0 is rasterized and there is at most one stride";
    for (uint32_t buffer = 0; builder->filled_buffers > 1 && buffer < RENDER_MAX_OUTPUT_BUFFERS; buffer++)
        if (builder->declared[buffer] > 1) return "below feature level 11_0, several slots take one entry each";
    return NULL;
}

HRESULT d3d11_plan_stream_output(D3D_FEATURE_LEVEL level, const DxbcShader *shader, const StreamOutputDesc *desc,
                                 RenderStreamOutput *result) {
    if (!desc->entries != !desc->entry_count || desc->entry_count > IR_MAX_STREAMS * D3D11_SO_OUTPUT_COMPONENT_COUNT)
        return INVALID_ARGUMENT("stream output is refused: it cannot have %u entries", desc->entry_count);
    if (desc->rasterized_stream >= IR_MAX_STREAMS && desc->rasterized_stream != D3D11_SO_NO_RASTERIZED_STREAM)
        return INVALID_ARGUMENT("stream output is refused: there is no stream %u", desc->rasterized_stream);

    StreamOutputBuilder builder = {.outputs = &shader->signatures[DXBC_OUTPUTS], .result = result};
    result->entries = builder.entries = memory_zeroed(desc->entry_count + 1, sizeof *builder.entries);
    result->rasterized_stream = desc->rasterized_stream;
    if (!builder.entries) return out_of_memory("stream output");

    const char *error = NULL;
    for (UINT i = 0; i < desc->entry_count && !error; i++) error = add_entry(&builder, &desc->entries[i]);
    if (!error) error = resolve_strides(&builder, desc);
    if (!error && level < D3D_FEATURE_LEVEL_11_0) error = check_level_10(&builder, desc);
    return error ? INVALID_ARGUMENT("stream output is refused: %s", error) : S_OK;
}
