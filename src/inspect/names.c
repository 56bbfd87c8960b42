/* Describes the renderer's state with the state and enum names of the program's API. */
#include "inspect/state_writer.h"

#define NAME(names, value) ((value) < COUNT_OF(names) && (names)[value] ? (names)[value] : "?")

/* The names are in Direct3D 11's spelling. Direct3D 9's is the same without underscores. */
static const struct {
    const char *d3d9_prefix, *d3d11_prefix, *names[RENDER_INVERSE_SECOND_ALPHA + 1];
} enums[] = {
    [NAMES_OF_COMPARISONS] = {"D3DCMP_",
                              "COMPARISON_",
                              {NULL, "NEVER", "LESS", "EQUAL", "LESS_EQUAL", "GREATER", "NOT_EQUAL", "GREATER_EQUAL",
                               "ALWAYS"}},
    [NAMES_OF_BLEND_OPS] = {"D3DBLENDOP_", "BLEND_OP_", {NULL, "ADD", "SUBTRACT", "REV_SUBTRACT", "MIN", "MAX"}},
    [NAMES_OF_BLEND_FACTORS] = {"D3DBLEND_",
                                "BLEND_",
                                {NULL,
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
                                 "INV_SRC1_ALPHA"}},
    [NAMES_OF_LOGIC_OPS] = {"",
                            "LOGIC_OP_",
                            {NULL, "CLEAR", "SET", "COPY", "COPY_INVERTED", "NOOP", "INVERT", "AND", "NAND", "OR",
                             "NOR", "XOR", "EQUIV", "AND_REVERSE", "AND_INVERTED", "OR_REVERSE", "OR_INVERTED"}},
    [NAMES_OF_STENCIL_OPS] = {"D3DSTENCILOP_",
                              "STENCIL_OP_",
                              {NULL, "KEEP", "ZERO", "REPLACE", "INCR_SAT", "DECR_SAT", "INVERT", "INCR", "DECR"}},
    [NAMES_OF_FILLS] = {"D3DFILL_", "FILL_", {"SOLID", "POINT", "WIREFRAME", "SOLID"}},
    [NAMES_OF_ADDRESSES] = {"D3DTADDRESS_",
                            "TEXTURE_ADDRESS_",
                            {NULL, "WRAP", "MIRROR", "CLAMP", "BORDER", "MIRROR_ONCE"}},
};

bool names_add_state(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11) {
    const char *name = writes_d3d9(writer) ? in_d3d9 : in_d3d11;
    const char *prefix = writer->prefix ? writer->prefix : writes_d3d9(writer) ? "D3DRS_" : "";
    if (!name) return false;

    if (writer->text->length > writer->start) text_add(writer->text, writer->group ? "\n" : ", ");
    if (writer->group) text_print(writer->text, "%s\t", writer->group);
    text_print(writer->text, "%s%s%s", prefix, name, writer->group ? "\t" : " = ");
    return true;
}

void names_add_printed(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (names_add_state(writer, in_d3d9, in_d3d11)) text_print_list(writer->text, format, arguments);
    va_end(arguments);
}

void names_add_flag(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, bool value) {
    names_add_printed(writer, in_d3d9, in_d3d11, "%s", value ? "TRUE" : "FALSE");
}

void names_add_enum(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, EnumNames names,
                    uint32_t value) {
    const char *name = NAME(enums[names].names, value);
    if (!writes_d3d9(writer)) {
        names_add_printed(writer, NULL, in_d3d11, "D3D%u_%s%s", writer->version, enums[names].d3d11_prefix, name);
        return;
    }
    if (!names_add_state(writer, in_d3d9, NULL)) return;

    /* Two blend factors are spelled in another order. */
    if (names == NAMES_OF_BLEND_FACTORS && value == RENDER_SECOND_COLOR) name = "SRCCOLOR2";
    if (names == NAMES_OF_BLEND_FACTORS && value == RENDER_INVERSE_SECOND_COLOR) name = "INVSRCCOLOR2";
    text_add(writer->text, enums[names].d3d9_prefix);
    for (; *name; name++)
        if (*name != '_') text_add_bytes(writer->text, name, 1);
}

void names_add_cull(const StateWriter *writer, const RenderRasterState *raster) {
    bool culls_back = raster->cull == RENDER_CULL_BACK;
    const char *winding = culls_back != raster->front_is_counterclockwise ? "CCW" : "CW";
    names_add_printed(writer, "CULLMODE", NULL, "D3DCULL_%s", raster->cull ? winding : "NONE");
    names_add_printed(writer, NULL, "CullMode", "D3D%u_CULL_%s", writer->version,
                      culls_back     ? "BACK"
                      : raster->cull ? "FRONT"
                                     : "NONE");
    names_add_flag(writer, NULL, "FrontCounterClockwise", raster->front_is_counterclockwise);
}

void names_add_depth_writes(const StateWriter *writer, const RenderRasterState *raster) {
    names_add_flag(writer, "ZWRITEENABLE", NULL, raster->writes_depth);
    names_add_printed(writer, NULL, "DepthWriteMask", "D3D%u_DEPTH_WRITE_MASK_%s", writer->version,
                      raster->writes_depth ? "ALL" : "ZERO");
}

void names_add_equation(const StateWriter *writer, RenderEquation equation, bool is_alpha) {
    static const char *const states[2][3][2] = {
        {{"SRCBLEND", "SrcBlend"}, {"DESTBLEND", "DestBlend"}, {"BLENDOP", "BlendOp"}},
        {{"SRCBLENDALPHA", "SrcBlendAlpha"}, {"DESTBLENDALPHA", "DestBlendAlpha"}, {"BLENDOPALPHA", "BlendOpAlpha"}}};
    if (!equation.op) equation = (RenderEquation){RENDER_ONE, RENDER_ZERO, RENDER_ADD};
    const uint8_t values[] = {equation.source, equation.target, equation.op};
    for (size_t i = 0; i < COUNT_OF(values); i++)
        names_add_enum(writer, states[is_alpha][i][0], states[is_alpha][i][1],
                       i < 2 ? NAMES_OF_BLEND_FACTORS : NAMES_OF_BLEND_OPS, values[i]);
}

static void describe_stencil(const StateWriter *writer, const RenderRasterState *raster) {
    if (!raster->stencil[0].compare) return;
    names_add_enum(writer, "STENCILFUNC", "FrontFace.StencilFunc", NAMES_OF_COMPARISONS, raster->stencil[0].compare);
    if (raster->stencil[1].compare && raster->stencil[1].compare != raster->stencil[0].compare)
        names_add_enum(writer, "CCW_STENCILFUNC", "BackFace.StencilFunc", NAMES_OF_COMPARISONS,
                       raster->stencil[1].compare);
    names_add_printed(writer, "STENCILREF", "StencilRef", "%u", raster->stencil_reference);
    names_add_printed(writer, "STENCILMASK", "StencilReadMask", "0x%x", raster->stencil_read_mask);
}

static void describe_blend(const StateWriter *writer, const RenderBlend *blend) {
    if (blend->color.op) names_add_equation(writer, blend->color, false);
    if (blend->write_mask != 15)
        names_add_printed(writer, "COLORWRITEENABLE", "RenderTargetWriteMask", "0x%x", blend->write_mask);
}

void names_describe(const Inspector *inspector, const RenderState *state, StateTopic topic, Text *text) {
    const InspectFrontEnd *front_end = &inspector->front_end;
    const RenderRasterState *raster = &state->raster;
    const RenderViewport *viewport = &raster->viewport;
    StateWriter writer = {inspect_version(inspector), text, .start = text->length};
    switch (topic) {
    case TOPIC_DEPTH_CLIP:
        if (raster->clips_depth)
            names_add_flag(&writer, state->pipeline.pretransformed ? "ZENABLE" : "CLIPPING", "DepthClipEnable", true);
        break;
    case TOPIC_CLIP_PLANES:
        if (state->pipeline.clip_distances)
            names_add_printed(&writer, "CLIPPLANEENABLE", "SV_ClipDistance", "0x%x", state->pipeline.clip_distances);
        break;
    case TOPIC_CULL:
        if (raster->cull != RENDER_CULL_NONE) names_add_cull(&writer, raster);
        break;
    case TOPIC_SCISSOR:
        if (raster->has_scissor)
            names_add_printed(&writer, "SCISSORTESTENABLE", "ScissorEnable",
                              "TRUE, with the rectangle from %d,%d to %d,%d", raster->scissor.left, raster->scissor.top,
                              raster->scissor.right, raster->scissor.bottom);
        break;
    case TOPIC_DISCARD:
        if (front_end->describe_alpha_test) front_end->describe_alpha_test(front_end->device, text);
        break;
    case TOPIC_STENCIL: describe_stencil(&writer, raster); break;
    case TOPIC_DEPTH:
        if (!raster->depth_compare || !state->targets.depth.image) break;
        names_add_enum(&writer, "ZFUNC", "DepthFunc", NAMES_OF_COMPARISONS, raster->depth_compare);
        if (!raster->writes_depth) names_add_depth_writes(&writer, raster);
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
