/* Writes states and their values under the names of one version of Direct3D. names.c implements this, and shares it
 * with state_list.c. */
#pragma once
#include "inspect/inspector.h"

typedef struct {
    uint32_t version;
    Text *text;
    size_t start;
    /* With a group, each state starts a line, in the form of an ApiState's lines. Otherwise commas part the states. */
    const char *group;
    const char *prefix; /* It goes before each state's name. If it is null, Direct3D 8 and 9 have "D3DRS_". */
} StateWriter;

static inline bool writes_d3d9(const StateWriter *writer) { return writer->version < 10; }

/* Starts a state, whose value the caller then appends. If the API's name is null, it lacks the state, and the result is
 * false. The other functions then do nothing either. */
bool names_add_state(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11);
void names_add_printed(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, const char *format, ...)
    PRINTF_LIKE(4, 5);
void names_add_flag(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, bool value);

typedef enum {
    NAMES_OF_COMPARISONS,
    NAMES_OF_BLEND_OPS,
    NAMES_OF_BLEND_FACTORS,
    NAMES_OF_LOGIC_OPS,
    NAMES_OF_STENCIL_OPS,
    NAMES_OF_FILLS,
    NAMES_OF_ADDRESSES,
} EnumNames;

/* `value` is the renderer's. */
void names_add_enum(const StateWriter *writer, const char *in_d3d9, const char *in_d3d11, EnumNames names,
                    uint32_t value);
void names_add_cull(const StateWriter *writer, const RenderRasterState *raster);
void names_add_depth_writes(const StateWriter *writer, const RenderRasterState *raster);
void names_add_equation(const StateWriter *writer, RenderEquation equation, bool is_alpha);
