/* The HLSL compiler's interface to the rest of rhw; docs/internals/hlsl-compiler.md describes how it works. The
 * functions share no state, so any number of threads may call them at once. Each appends its result to `output`, and
 * its errors and warnings, in fxc's format, to `messages`. */
#pragma once
#include "base/status.h"
#include "base/text.h"

/* A source that exceeds one of these limits gets an error. */
enum {
    HLSL_MAX_FILE_SIZE = 64 << 20,
    HLSL_MAX_MEMORY = 512 << 20,
    HLSL_MAX_INCLUDE_DEPTH = 64,
    HLSL_MAX_TOKENS = 1 << 22,     /* Tokens read from files, together with those that macro expansion produces. */
    HLSL_MAX_NESTING = 256,        /* The depth of brackets, statements, types, macro calls and function calls. */
    HLSL_MAX_ARRAY = 65536,        /* The elements of one array. */
    HLSL_MAX_COMPONENTS = 1 << 20, /* The scalar components of one variable. */
    HLSL_MAX_UNROLL = 1024,        /* The iterations of an unrolled loop, unless [unroll(n)] asks for more. */
    HLSL_MAX_STEPS = 1 << 24,      /* Components computed, with every call inlined and every loop unrolled. */
};

/* A predefined macro. The struct has the layout of D3D_SHADER_MACRO and D3DXMACRO, so arrays of those can be passed. */
typedef struct {
    const char *name, *value;
} HlslMacro;

/* Callbacks that supply #include files, as ID3DInclude and ID3DXInclude do. `parent` is the data of the including file,
 * or null when the main source includes. */
typedef struct {
    bool (*open)(void *context, bool system, const char *name, const void *parent, const void **data, size_t *size);
    void (*close)(void *context, const void *data);
    void *context;
} HlslIncluder;

typedef struct {
    const void *text;
    size_t size;
    const char *name;        /* The path, for messages and for finding includes. May be null. */
    const HlslMacro *macros; /* Null, or an array that ends with a null name. */
    HlslIncluder includer;   /* Supplies the includes if its `open` is set. */
    /* Without an includer, this flag lets includes come from the file system. The search goes beside the main source,
     * beside the including files from the innermost out, in `folders`, and last in the working folder. */
    bool include_files;
    bool nearest_first;   /* The search starts beside the including file, as in fxc. */
    bool is_for_d3dx;     /* A null character in an include ends the whole source, and effects are checked less. */
    bool outlives_errors; /* As in D3DPreprocess, a faulty conditional or macro call is only reported. */
    const char *const *folders; /* Null, or an array that ends with a null. */
    Text *included;             /* If set, gets the path of each included file, with a null after each. */
    Text *functions;            /* If set, gets the name of each defined function, with a null after each. */
    uint32_t effect_flags;      /* HLSL_EFFECT_* */
} HlslSource;

/* The flags for effects of Direct3D 10 and 11, with the values of D3DCOMPILE_EFFECT_*. */
enum {
    HLSL_EFFECT_CHILD = 1 << 0,           /* Its shared variables lie in a pool. */
    HLSL_EFFECT_SLOW_OPERATIONS = 1 << 1, /* A state object may depend on variables. */
    /* rhw's own flag. As in the compiler of d3d10.dll, buffers without variables are written too, even $Globals. */
    HLSL_EFFECT_EMPTY_BUFFERS = 1 << 30,
};

/* The compile flags. They have the values of D3DCOMPILE_*, which D3DXSHADER_* shares up to 1 << 12. */
enum {
    HLSL_DEBUG = 1 << 0,
    HLSL_SKIP_VALIDATION = 1 << 1, /* Of assembly. What the compiler generates is always validated. */
    HLSL_SKIP_OPTIMIZATION = 1 << 2,
    HLSL_ROW_MAJOR = 1 << 3,
    HLSL_COLUMN_MAJOR = 1 << 4,
    HLSL_NO_PRESHADER = 1 << 8,
    HLSL_AVOID_FLOW_CONTROL = 1 << 9,
    HLSL_PREFER_FLOW_CONTROL = 1 << 10,
    HLSL_STRICT = 1 << 11,
    HLSL_BACKWARDS_COMPATIBLE = 1 << 12, /* Direct3D 9's language rules, which D3DX always uses. */
    HLSL_IEEE_STRICT = 1 << 13,
    HLSL_PS_1_X_RULES = 1 << 16, /* ps_1_x stays ps_1_x, or if it must grow, acts the same: see lower/ps_1_x.c. */
    HLSL_WARNINGS_ARE_ERRORS = 1 << 18,
    HLSL_RESOURCES_MAY_ALIAS = 1 << 19,
    HLSL_UNBOUNDED_ARRAYS = 1 << 20,
    HLSL_ALL_RESOURCES_BOUND = 1 << 21,
};

/* Compiles an entry point to bytecode. `profile` is a name such as "ps_3_0". For an effect, `entry` is ignored and the
 * output is an effect. */
StatusCode hlsl_compile(const HlslSource *source, const char *entry, const char *profile, uint32_t flags, Text *output,
                        Text *messages);
/* Compiles one shader of an effect: that of the last global variable, which must be set to `compile PROFILE CALL`. */
StatusCode hlsl_compile_last_shader(const HlslSource *source, uint32_t flags, Text *output, Text *messages);
/* Preprocesses the source. The output is source text, with #line directives that say where its lines came from. */
StatusCode hlsl_preprocess(const HlslSource *source, Text *output, Text *messages);
/* Preprocesses and assembles a shader of model 1 to 3. */
StatusCode hlsl_assemble(const HlslSource *source, uint32_t flags, Text *output, Text *messages);
