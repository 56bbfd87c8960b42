/* Random shaders, as assembly text. In an instruction's pattern, D is the register that it writes, and each S is one
 * that it reads, with a random swizzle. P is a plain register, X one component of one, and C a constant. */
#include "random.h"

#include <stdio.h>

static const char *const model_1[] = {"add D, P, P",     "sub D, P, 1-P",
                                      "mul_x2 D, P, P",  "mad_sat D, P, C, P_bias",
                                      "lrp D, v0, P, P", "dp3_sat D, P_bx2, t1_bx2",
                                      "add_d2 D, P, t2", "mul D, P, t1.a"};
static const char *const arithmetic[] = {
    "add D, S, S", "mul D, S, C",  "mad D, S, S, -S", "mad_sat D, S, C, S", "dp3 D, S, S",    "dp4 D, S, C",
    "min D, S, S", "max D, S, -S", "frc D, S",        "abs D, S",           "lrp D, C, S, S", "rcp D.x, X",
    "rsq D.y, X",  "exp D.z, X",   "log D.w, X",      "pow D.x, X, X",      "nrm D.xyz, P",   "crs D.xyz, P, C"};
static const char *const vertex_only[] = {"lit D, S", "dst D, S, S", "slt D.x, S, S", "sge D.y, S, C",
                                          "m3x3 D.xyz, P, c4"};
static const char *const pixel_only[] = {"cmp D, -S, S, S", "dp2add D.x, S, S, X", "texld D, P, s1", "texldp D, P, s2",
                                         "texldb D, P, s0"};
static const char *const model_3[] = {"sincos D.xy, X",
                                      "dsx D.x, S",
                                      "dsy D.y, S",
                                      "texldl D, P, s0",
                                      "texldd D, P, s1, P, P",
                                      "if_gt X, X\n add D, S, C\n else\n mul D, S, S\n endif",
                                      "rep i0\n break_gt X, X\n mad D, D, C, S\n endrep",
                                      "setp_lt p0, S, S\n (p0) mov D, S",
                                      "add D, P, c7\n texkill D"};

static char text[4096];

static void add(const char *words) { snprintf(text + strlen(text), sizeof text - strlen(text), "%s", words); }

/* An instruction never reads the register it writes unless it asks to, since several may not. */
static void add_instruction(const char *pattern, int registers) {
    static const char *const swizzles[] = {"", "", ".yzxw", ".zxyw", ".wzyx", ".w"}, *const components[] = {".x", ".y",
                                                                                                            ".z", ".w"};
    int written = random_int(0, registers - 1);
    for (; *pattern; pattern++) {
        char word[16] = {*pattern};
        if (*pattern == 'D') snprintf(word, sizeof word, "r%d", written);
        if (*pattern == 'C') snprintf(word, sizeof word, "c%d", random_int(4, 7));
        if (strchr("SPX", *pattern))
            snprintf(word, sizeof word, "r%d", (written + random_int(1, registers - 1)) % registers);
        add(word);
        if (*pattern == 'S') add(PICK(swizzles));
        if (*pattern == 'X') add(PICK(components));
    }
    add("\n");
}

static IDirect3DVertexShader9 *random_vertex_shader(int model) {
    *text = 0;
    add(model == 3 ? "vs_3_0\n dcl_position o0\n dcl_color o1\n dcl_texcoord o2\n" : "vs_2_0\n");
    add("dcl_position v0\n dcl_normal v1\n dcl_color v2\n dcl_texcoord v3\n mov r0, v2\n mov r1, v3\n mov r2, v1\n mov "
        "r3, v0\n");
    for (int count = random_int(1, 6); count--;) {
        const char *pattern = one_in(4) ? PICK(vertex_only) : PICK(arithmetic);
        add_instruction(model < 3 && strstr(pattern, "_sat") ? "mad D, S, C, S" : pattern, 4);
    }
    add(model == 3
            ? "m4x4 o0, v0, c0\n frc o1, r0\n add o2, r1, v3\n"
            : "m4x4 oPos, v0, c0\n frc oD0, r0\n add oT0, r1, v3\n mov oT1, r2\n mov oT2, r3\n mov oFog, v2.w\n");
    return make_shaders(text, NULL).vertex;
}

static IDirect3DPixelShader9 *random_pixel_shader(int model) {
    static const char *const heads[] = {
        "ps_1_1\n tex t0\n tex t1\n tex t2\n mul r0, t0, v0\n mov r1, t1\n",
        "ps_2_x\n dcl v0\n dcl t0\n dcl_2d s0\n dcl_2d s1\n dcl_2d s2\n texld r0, t0, s0\n mov r1, v0\n mov r2, t0\n "
        "mov r3, c4\n",
        "ps_3_0\n defi i0, 5, 0, 0, 0\n dcl_color v0\n dcl_texcoord v1\n dcl_2d s0\n dcl_2d s1\n dcl_2d s2\n texld r0, "
        "v1, s0\n mov r1, v0\n mov r2, v1\n mov r3, c4\n"};
    *text = 0;
    add(heads[model - 1]);
    for (int count = random_int(2, model == 1 ? 5 : 14); count--;) {
        if (model == 1)
            add_instruction(PICK(model_1), 2);
        else
            add_instruction(model == 3 && one_in(4) ? PICK(model_3)
                            : one_in(4)             ? PICK(pixel_only)
                                                    : PICK(arithmetic),
                            4);
    }
    /* The fraction shows a difference in the low bits of any register. */
    add(model == 1 ? "lrp r0, c4, r0, r1\n" : "add r0, r0, r1\n mad r0, r2, r3, r0\n frc r0, r0\n mov oC0, r0\n");
    return make_shaders(NULL, text).pixel;
}

void set_random_shaders(int model, BOOL with_vertex_shader) {
    float constants[8][4] = {{1.5f, .125f, 0, 0}, {-.25f, 2, 0, 0}, {0, 0, 1.125f, 1.5f}, {0, 0, 1, 2}};
    random_floats(constants[4], sizeof constants / 2, 0, 1);
    DEV(SetVertexShaderConstantF, 0, *constants, 8);
    DEV(SetPixelShaderConstantF, 0, *constants, 8);
    Shaders shaders = {0};
    if (with_vertex_shader) shaders.vertex = random_vertex_shader(model);
    shaders.pixel = random_pixel_shader(model);
    set_shaders(shaders);
    if (shaders.vertex) RELEASE(shaders.vertex);
    RELEASE(shaders.pixel);
}
