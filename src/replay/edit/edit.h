/* A user's edit of a captured shader.
 *
 * The capture holds constants, textures and vertices for the original's registers, and the edit's may differ. So an
 * edit is linked to its original by name, once, and edit_bind follows that plan at each draw.
 *
 *   answer.c      the queries `shader`, `edit` and `revert`
 *   template.c    writes HLSL for a DXBC shader that has no source
 *   link.c        makes the plan, or refuses the edit
 *   preshader.c   finds the results of an edited effect's preshader
 *   bind.c        follows the plan */
#pragma once
#include "bytecode/effect/expression.h"
#include "replay/reflection.h"
#include "replay/shaders.h"

/* Words that go from one of the original's buffers to one of the edit's. */
typedef struct {
    uint32_t to_buffer, to_word, from_buffer, from_word, count;
    bool makes_floats; /* They go from i or b registers to c registers. */
} ConstantMove;

/* One scalar of a preshader: a literal, an operation on earlier nodes, or a parameter. */
typedef struct {
    uint64_t hash; /* It is the same for the same formula of the same variables. */
    uint32_t opcode, operand_count, operands[FX_MAX_SOURCES]; /* The opcode is 0 unless this is an operation. */
    const char *variable;                                     /* For a parameter: its name. */
    bool is_needed, is_captured;
    uint32_t word; /* If the original has the value, this is its place in the c registers. */
    double value;
} PreshaderNode;

typedef struct {
    ARRAY_OF(PreshaderNode) nodes;
    uint32_t *results; /* By word of the c registers: its node, or 0. */
    uint32_t result_count;
    Arena arena;
} Preshader;

struct ShaderEdit {
    ReflectedShader reflected, original;
    RenderShader *shader;
    Text source;
    bool is_assembly;

    bool is_by_name; /* Otherwise each register is the same as the original's. */
    ARRAY_OF(ConstantMove) moves;
    Preshader preshader;
    ARRAY_OF(uint32_t) buffers[RENDER_MAX_CONSTANT_BUFFERS];
    /* By the edit's slot, the original's. */
    uint8_t slot_sources[SLOT_KINDS][RENDER_MAX_TEXTURES], input_sources[IR_MAX_SLOTS];
};

enum { NO_SOURCE = UINT8_MAX };

/* Links an edit, whose two shaders have been read, to the capture's shader of this index, and compiles it. */
void edit_link(Asking *asking, ShaderEdit *edit, uint32_t index);

/* Plans the edit's preshader, if it has one. Refuses it if it needs a variable that the capture lacks. */
void preshader_link(Asking *asking, ShaderEdit *edit);
/* Computes the results from the original's c registers. */
void preshader_run(ShaderEdit *edit, const RenderBindings *bindings);
void preshader_free(Preshader *preshader);

/* Writes HLSL with a DXBC shader's declarations and signature, and a body to fill in. Its entry point is `main`. */
void template_write(const ReflectedShader *shader, Text *text);
/* The character that stands for one of a name's in the template, where a name such as "$Globals" can't be declared. */
char template_letter(char letter);
/* What follows the name of a sampler there if a texture has that name too, as both parts of a sampler2D do. */
#define TEMPLATE_SAMPLER_SUFFIX "_sampler"
