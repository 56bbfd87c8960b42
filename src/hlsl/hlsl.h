/* The HLSL compiler. Its calls share no state, so any number of threads may make them at once. Each adds its result to
 * `output`, and its errors and warnings, in fxc's form, to `messages`. */
#pragma once
#include "base/status.h"
#include "base/text.h"

/* Past any of these the compiler refuses. */
enum {
    HLSL_MAX_FILE_SIZE = 64 << 20,
    HLSL_MAX_MEMORY = 512 << 20,
    HLSL_MAX_INCLUDE_DEPTH = 64,
    HLSL_MAX_TOKENS = 1 << 22,     /* Read from files or made by macros. */
    HLSL_MAX_NESTING = 256,        /* Of brackets, statements, types, macro calls and function calls. */
    HLSL_MAX_ARRAY = 65536,        /* Elements. */
    HLSL_MAX_COMPONENTS = 1 << 20, /* Of one variable. */
    HLSL_MAX_UNROLL = 1024,        /* Turns of one loop, unless [unroll(n)] asks for more. */
    HLSL_MAX_STEPS = 1 << 24,      /* Components computed, with every call inlined and loop unrolled. */
};

/* Laid out as D3D_SHADER_MACRO and D3DXMACRO. */
typedef struct {
    const char *name, *value;
} HlslMacro;

/* ID3DInclude and ID3DXInclude. `parent` is the including file's data, or null for the first file. */
typedef struct {
    bool (*open)(void *context, bool system, const char *name, const void *parent, const void **data, size_t *size);
    void (*close)(void *context, const void *data);
    void *context;
} HlslIncluder;

typedef struct {
    const void *text;
    size_t size;
    const char *name;        /* For messages and for finding includes. May be null. */
    const HlslMacro *macros; /* Null, or ended by a null name. */
    HlslIncluder includer;   /* Used if `open` is set. */
    /* Otherwise, if this is set, includes are files: beside the first file, beside those that include them, in
     * `folders`, then in the working folder. */
    bool include_files;
    bool nearest_first;         /* Beside the including file comes first, as in fxc. */
    bool null_ends_source;      /* A null in an include ends the whole source, as in D3DX, and not just that file. */
    const char *const *folders; /* Null, or ended by null. */
    Text *included;             /* If set, gets the path of each file that was included, and a null after each. */
    Text *functions;            /* Likewise, the name of each function that is defined. */
} HlslSource;

/* The bits of D3DCOMPILE_*, which D3DXSHADER_* shares up to 1 << 12. */
enum {
    HLSL_DEBUG = 1 << 0,
    HLSL_SKIP_OPTIMIZATION = 1 << 2,
    HLSL_ROW_MAJOR = 1 << 3,
    HLSL_COLUMN_MAJOR = 1 << 4,
    HLSL_NO_PRESHADER = 1 << 8,
    HLSL_AVOID_FLOW_CONTROL = 1 << 9,
    HLSL_PREFER_FLOW_CONTROL = 1 << 10,
    HLSL_STRICT = 1 << 11,
    HLSL_BACKWARDS_COMPATIBLE = 1 << 12, /* Also gives the language as D3DX takes it. */
    HLSL_IEEE_STRICT = 1 << 13,
    HLSL_FIRST_PIXEL_MODEL = 1 << 16, /* ps_1_x keeps its own rules, as with D3DXSHADER_USE_LEGACY_D3DX9_31_DLL. */
    HLSL_WARNINGS_ARE_ERRORS = 1 << 18,
};

/* `profile` is a name such as "ps_3_0". For "fx_2_0", `entry` is not used and the output is an effect. */
StatusCode hlsl_compile(const HlslSource *source, const char *entry, const char *profile, uint32_t flags, Text *output,
                        Text *messages);
/* The output has #line directives that tell where its lines came from. */
StatusCode hlsl_preprocess(const HlslSource *source, Text *output, Text *messages);
/* Preprocesses and assembles a shader of model 1 to 3. */
StatusCode hlsl_assemble(const HlslSource *source, Text *output, Text *messages);
