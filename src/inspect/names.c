/* Describes the renderer's state with the state and enum names of the program's API, Direct3D 9 or 11. */
#include "inspect/inspector.h"

#define NAME(names, value) ((value) < COUNT_OF(names) && (names)[value] ? (names)[value] : "?")

static const char *const comparisons[] = {NULL,      "NEVER",     "LESS",          "EQUAL", "LESS_EQUAL",
                                          "GREATER", "NOT_EQUAL", "GREATER_EQUAL", "ALWAYS"};
static const char *const operations[] = {NULL, "ADD", "SUBTRACT", "REV_SUBTRACT", "MIN", "MAX"};
static const char *const factors[] = {NULL,
                                      "ZERO",
                                      "ONE",
                                      "SRC_COLOR",
                                      "INV_SRC_COLOR",
                                      "SRC_ALPHA",
                                      "INV_SRC_ALPHA",
                                      "DEST_ALPHA",
                                      "INV_DEST_ALPHA",
                                      "DEST_COLOR",
                                      "INV_DEST_COLOR",
                                      "SRC_ALPHA_SAT",
                                      NULL,
                                      NULL,
                                      "BLEND_FACTOR",
                                      "INV_BLEND_FACTOR",
                                      "SRC1_COLOR",
                                      "INV_SRC1_COLOR",
                                      "SRC1_ALPHA",
                                      "INV_SRC1_ALPHA"};

typedef struct {
    bool is_d3d9;
    Text *text;
    size_t start;
} StateWriter;

static void add_state(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11) {
    if (writer->text->length > writer->start) text_add(writer->text, ", ");
    text_print(writer->text, "%s%s = ", writer->is_d3d9 ? "D3DRS_" : "", writer->is_d3d9 ? in_d3d9 : in_d3d11);
}

/* Appends an enum value's name. `name` is in Direct3D 11's spelling; Direct3D 9's is the same without underscores. */
static void add_value(const StateWriter *writer, const char *d3d9_prefix, const char *d3d11_prefix, const char *name) {
    text_add(writer->text, writer->is_d3d9 ? d3d9_prefix : d3d11_prefix);
    for (; *name; name++)
        if (*name != '_' || !writer->is_d3d9) text_add_bytes(writer->text, name, 1);
}

static void add_comparison(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, uint8_t compare) {
    add_state(writer, in_d3d9, in_d3d11);
    add_value(writer, "D3DCMP_", "D3D11_COMPARISON_", NAME(comparisons, compare));
}

static void describe_cull(const StateWriter *writer, const RenderRasterState *raster) {
    if (raster->cull == RENDER_CULL_NONE) return;
    bool culls_back = raster->cull == RENDER_CULL_BACK;
    add_state(writer, "CULLMODE", "CullMode");
    if (writer->is_d3d9)
        text_add(writer->text, culls_back != raster->front_is_counterclockwise ? "D3DCULL_CCW" : "D3DCULL_CW");
    else
        text_print(writer->text, "D3D11_CULL_%s, FrontCounterClockwise = %s", culls_back ? "BACK" : "FRONT",
                   raster->front_is_counterclockwise ? "TRUE" : "FALSE");
}

static void describe_stencil(const StateWriter *writer, const RenderRasterState *raster) {
    if (!raster->stencil[0].compare) return;
    add_comparison(writer, "STENCILFUNC", "FrontFace.StencilFunc", raster->stencil[0].compare);
    if (raster->stencil[1].compare && raster->stencil[1].compare != raster->stencil[0].compare)
        add_comparison(writer, "CCW_STENCILFUNC", "BackFace.StencilFunc", raster->stencil[1].compare);
    add_state(writer, "STENCILREF", "StencilRef");
    text_print(writer->text, "%u", raster->stencil_reference);
    add_state(writer, "STENCILMASK", "StencilReadMask");
    text_print(writer->text, "0x%x", raster->stencil_read_mask);
}

static void describe_blend(const StateWriter *writer, const RenderBlend *blend) {
    if (blend->color.op) {
        add_state(writer, "SRCBLEND", "SrcBlend");
        add_value(writer, "D3DBLEND_", "D3D11_BLEND_", NAME(factors, blend->color.source));
        add_state(writer, "DESTBLEND", "DestBlend");
        add_value(writer, "D3DBLEND_", "D3D11_BLEND_", NAME(factors, blend->color.target));
        add_state(writer, "BLENDOP", "BlendOp");
        add_value(writer, "D3DBLENDOP_", "D3D11_BLEND_OP_", NAME(operations, blend->color.op));
    }
    if (blend->write_mask == 15) return;
    add_state(writer, "COLORWRITEENABLE", "RenderTargetWriteMask");
    text_print(writer->text, "0x%x", blend->write_mask);
}

static void describe_scissor(const StateWriter *writer, const RenderRasterState *raster) {
    if (!raster->has_scissor) return;
    add_state(writer, "SCISSORTESTENABLE", "ScissorEnable");
    text_print(writer->text, "TRUE, with the rectangle from %d,%d to %d,%d", raster->scissor.left, raster->scissor.top,
               raster->scissor.right, raster->scissor.bottom);
}

void names_describe(const Inspector *inspector, const RenderState *state, StateTopic topic, Text *text) {
    const InspectFrontEnd *front_end = &inspector->front_end;
    const RenderRasterState *raster = &state->raster;
    const RenderViewport *viewport = &raster->viewport;
    StateWriter writer = {front_end->api == INSPECT_D3D9, text, text->length};
    switch (topic) {
    case TOPIC_DEPTH_CLIP:
        if (!raster->clips_depth) break;
        add_state(&writer, state->pipeline.pretransformed ? "ZENABLE" : "CLIPPING", "DepthClipEnable");
        text_add(text, "TRUE");
        break;
    case TOPIC_CLIP_PLANES:
        if (!state->pipeline.clip_distances) break;
        add_state(&writer, "CLIPPLANEENABLE", "SV_ClipDistance");
        text_print(text, "0x%x", state->pipeline.clip_distances);
        break;
    case TOPIC_CULL: describe_cull(&writer, raster); break;
    case TOPIC_SCISSOR: describe_scissor(&writer, raster); break;
    case TOPIC_DISCARD:
        if (front_end->describe_alpha_test) front_end->describe_alpha_test(front_end->device, text);
        break;
    case TOPIC_STENCIL: describe_stencil(&writer, raster); break;
    case TOPIC_DEPTH:
        if (!raster->depth_compare || !state->targets.depth.image) break;
        add_comparison(&writer, "ZFUNC", "DepthFunc", raster->depth_compare);
        if (raster->writes_depth) break;
        add_state(&writer, "ZWRITEENABLE", "DepthWriteMask");
        text_add(text, writer.is_d3d9 ? "FALSE" : "D3D11_DEPTH_WRITE_MASK_ZERO");
        break;
    case TOPIC_BLEND: describe_blend(&writer, &state->pipeline.blend[0]); break;
    default:
        text_print(text, "viewport %gx%g at %g,%g, depths %g to %g", viewport->width, viewport->height, viewport->x,
                   viewport->y, viewport->min_depth, viewport->max_depth);
    }
}

void names_semantic(const Inspector *inspector, uint32_t semantic, Text *text) {
    static const char *const usages[] = {"POSITION", "BLENDWEIGHT", "BLENDINDICES", "NORMAL",     "PSIZE",
                                         "TEXCOORD", "TANGENT",     "BINORMAL",     "TESSFACTOR", "POSITIONT",
                                         "COLOR",    "FOG",         "DEPTH",        "SAMPLE"};
    uint32_t usage = (semantic >> 8) - IR_FIRST_USAGE;
    text_print(text, "%s%u", inspector->front_end.api == INSPECT_D3D9 ? NAME(usages, usage) : "v", semantic & 0xff);
}
