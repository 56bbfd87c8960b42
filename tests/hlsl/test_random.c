/* Generates random programs, and checks that the compiled shaders, optimised or not, compute what a plain interpreter
 * of the same trees does. All numbers are small integers, which every profile computes exactly. A command-line argument
 * sets how many programs are tried. */
#include "compile.h"
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { VARIABLES = 4, FUNCTIONS = 3, MAX_LOOPS = 3, MAX_NODES = 1 << 14, BOUND = 50 };

typedef enum {
    NUMBER,
    VARIABLE,
    COUNTER,
    ELEMENT,
    SUM,
    DIFFERENCE,
    PRODUCT,
    QUOTIENT,
    LESS,
    EQUAL,
    LEAST,
    BOTH,
    CHOICE,
    EXPRESSIONS,
    ASSIGN = EXPRESSIONS,
    STORE,
    CALL,
    SEQUENCE,
    IF,
    SWITCH,
    FOR,
    WHILE,
    DO,
    BREAK,
    CONTINUE,
    RETURN,
} Kind;

/* The HLSL for each Kind. $0 to $2 stand for the node's children, $n for its number, and $d for the depth of the loops
 * around it. */
static const char *const forms[] = {"($n - 4)",
                                    "v$n",
                                    "i$n",
                                    "a[clamp($0, 0, 3)]",
                                    "($0 + $1)",
                                    "($0 - $1)",
                                    "clamp($0 * $1, -50, 50)",
                                    "((int)$0 / ($n + 2))",
                                    "(int)($0 < $1)",
                                    "(int)($0 == $1)",
                                    "min($0, $1)",
                                    "(int)($0 && !$1)",
                                    "($0 > 0 ? $1 : $2)",
                                    "v$n = clamp($0, -50, 50);\n",
                                    "a[clamp($0, 0, 3)] = clamp($1, -50, 50);\n",
                                    "v0 = f$n($0, v1, v2, v3);\n",
                                    "$0$1",
                                    "if ($0 > 0) {\n$1} else {\n$2}\n",
                                    "switch ($0) { case 0: case 1: {\n$1} break; default: {\n$2} break; }\n",
                                    "for (int i$d = 0; i$d < $n && i$d < $0 + 3; i$d++) {\n$1}\n",
                                    "{ int i$d = 0; while (i$d < $n) { i$d++;\n$1} }\n",
                                    "{ int i$d = 0; [unroll] do { i$d++;\n$1} while (i$d < $n); }\n",
                                    "break;\n",
                                    "continue;\n",
                                    "return clamp($0, -50, 50);\n"};

typedef struct Node {
    Kind kind;
    int number, depth;
    struct Node *children[3];
} Node;

static Node nodes[MAX_NODES], *bodies[FUNCTIONS];
static uint32_t node_count, randomness, program_count = 60;

static int random_below(int limit) {
    randomness = randomness * 1664525 + 1013904223;
    return (int)(randomness >> 16) % limit;
}

static Node *new_node(Kind kind, int number, int depth) {
    assert_true(node_count < MAX_NODES);
    nodes[node_count] = (Node){kind, number, depth, {0}};
    return &nodes[node_count++];
}

static Node *expression(int size, int loops) {
    Kind kind = random_below(size > 0 ? EXPRESSIONS : ELEMENT);
    if (kind == COUNTER && !loops) kind = VARIABLE;
    Node *node = new_node(kind, random_below(kind == COUNTER ? loops : kind == NUMBER ? 9 : VARIABLES), loops);
    for (int i = 0; kind >= ELEMENT && i < 3; i++) node->children[i] = expression(size - 1 - random_below(2), loops);
    return node;
}

static Node *statement(int size, int loops, bool in_switch, int function) {
    static const Kind small[] = {ASSIGN, ASSIGN, ASSIGN, ASSIGN, STORE, CALL, BREAK, CONTINUE, RETURN};
    static const Kind large[] = {SEQUENCE, SEQUENCE, SEQUENCE, IF, IF, IF, SWITCH, FOR, FOR, WHILE, DO};
    Kind kind = size > 0 ? large[random_below(COUNT_OF(large))] : small[random_below(COUNT_OF(small))];
    bool is_loop = kind >= FOR && kind <= DO;
    if ((kind == CALL && !function) || (kind == BREAK && !loops && !in_switch) ||
        (kind == CONTINUE && (!loops || in_switch)) || (is_loop && loops == MAX_LOOPS))
        kind = ASSIGN;

    Node *node = new_node(kind, random_below(kind == CALL ? function : VARIABLES), loops);
    for (int i = 0; i < 3; i++) {
        bool is_statement = kind >= SEQUENCE && kind <= DO && (i || kind == SEQUENCE);
        node->children[i] = is_statement ? statement(size - 1 - random_below(2), loops + is_loop,
                                                     (in_switch && !is_loop) || kind == SWITCH, function)
                                         : expression(2, loops);
    }
    return node;
}

static void print(Text *text, const Node *node) {
    for (const char *at = forms[node->kind]; *at; at += 1 + (*at == '$')) {
        if (*at != '$')
            text_add_bytes(text, at, 1);
        else if (at[1] == 'n' || at[1] == 'd')
            text_print(text, "%d", at[1] == 'n' ? node->number : node->depth);
        else
            print(text, node->children[at[1] - '0']);
    }
}

typedef struct {
    int v[VARIABLES], counters[MAX_LOOPS], result;
} Frame;

static int array[4];

static int bounded(int value) { return CLAMP(value, -BOUND, BOUND); }

static int evaluate(const Frame *frame, const Node *node) {
    int x[3] = {0};
    for (int i = 0; node->kind >= ELEMENT && i < 3; i++) x[i] = evaluate(frame, node->children[i]);
    switch (node->kind) {
    case NUMBER: return node->number - 4;
    case VARIABLE: return frame->v[node->number];
    case COUNTER: return frame->counters[node->number];
    case ELEMENT: return array[CLAMP(x[0], 0, 3)];
    case SUM: return x[0] + x[1];
    case DIFFERENCE: return x[0] - x[1];
    case PRODUCT: return bounded(x[0] * x[1]);
    case QUOTIENT: return x[0] / (node->number + 2);
    case LESS: return x[0] < x[1];
    case EQUAL: return x[0] == x[1];
    case LEAST: return MIN(x[0], x[1]);
    case BOTH: return x[0] && !x[1];
    default: return x[0] > 0 ? x[1] : x[2];
    }
}

static Kind execute(Frame *frame, const Node *node);

/* Interprets a call. Each generated function's second parameter is inout. */
static int call(int function, int v[VARIABLES], int first) {
    Frame frame = {.v = {first, v[1], v[2], v[3]}};
    int result =
        execute(&frame, bodies[function]) == RETURN ? frame.result : bounded(frame.v[0] + frame.v[2] - frame.v[3]);
    v[1] = frame.v[1];
    return result;
}

static Kind execute_loop(Frame *frame, const Node *loop) {
    int *counter = &frame->counters[loop->depth];
    for (*counter = 0; *counter < loop->number || (loop->kind == DO && !*counter); *counter += loop->kind == FOR) {
        if (loop->kind == FOR && *counter >= evaluate(frame, loop->children[0]) + 3) break;
        *counter += loop->kind != FOR;
        Kind exit = execute(frame, loop->children[1]);
        if (exit == RETURN) return RETURN;
        if (exit == BREAK) break;
    }
    return SEQUENCE;
}

/* Returns how the statement was left: by BREAK, CONTINUE or RETURN, or SEQUENCE if it ran to its end. */
static Kind execute(Frame *frame, const Node *node) {
    Kind exit;
    if (node->kind >= FOR && node->kind <= DO) return execute_loop(frame, node);
    int x = node->kind == SEQUENCE ? 0 : evaluate(frame, node->children[0]);
    switch (node->kind) {
    case ASSIGN: frame->v[node->number] = bounded(x); return SEQUENCE;
    case STORE: array[CLAMP(x, 0, 3)] = bounded(evaluate(frame, node->children[1])); return SEQUENCE;
    case CALL: frame->v[0] = call(node->number, frame->v, x); return SEQUENCE;
    case SEQUENCE:
        return (exit = execute(frame, node->children[0])) == SEQUENCE ? execute(frame, node->children[1]) : exit;
    case IF: return execute(frame, node->children[x > 0 ? 1 : 2]);
    case SWITCH: return (exit = execute(frame, node->children[x == 0 || x == 1 ? 1 : 2])) == BREAK ? SEQUENCE : exit;
    default: frame->result = bounded(x); return node->kind;
    }
}

static void make_program(Text *source) {
    node_count = 0;
    text_add(source, "static int a[4] = {1, 2, 3, 4};\n");
    for (int i = 0; i < FUNCTIONS; i++) {
        text_print(source, "int f%d(int v0, inout int v1, int v2, int v3) {\n", i);
        print(source, bodies[i] = statement(3 + i, 0, false, i));
        text_add(source, "return clamp(v0 + v2 - v3, -50, 50);\n}\n");
    }

    text_print(source,
               "float4 main(float4 t : TEXCOORD0) : SV_Target { int4 v = floor(t * 2); int r = f%d(v.x, v.y, v.z, v.w);"
               "return float4(r, v.y, a[0] - a[1], a[2] + 2 * a[3]); }",
               FUNCTIONS - 1);
}

static void compare(const Text *source, const char *profile, uint32_t seed) {
    int v[VARIABLES];
    for (uint32_t i = 0; i < VARIABLES; i++) v[i] = (int)floorf(2 * run_input(seed, "TEXCOORD", 0, i));
    memcpy(array, (int[]){1, 2, 3, 4}, sizeof array);
    int returned = call(FUNCTIONS - 1, v, v[0]),
        expected[] = {returned, v[1], array[0] - array[1], array[2] + 2 * array[3]};

    RunResult result = run(seed);
    for (uint32_t i = 0; i < 4; i++) {
        if (run_output(&result, "COLOR", 0, i) == (float)expected[i]) continue;
        fputs(source->characters, stderr);
        fail_msg("%s with seed %u gives %g, not %d, in component %u", profile, seed, run_output(&result, "COLOR", 0, i),
                 expected[i], i);
    }
}

TEST(programs_give_their_values) {
    static const char *const profiles[] = {"ps_5_0", "ps_3_0", "ps_2_b"};
    uint32_t compiled = 0, tried = 0;
    for (uint32_t program = 0; program < program_count; program++) {
        static Text source;
        text_free(&source);
        randomness = program * 2654435761u;
        make_program(&source);

        for (uint32_t i = 0; i < 2 * COUNT_OF(profiles); i++, tried++) {
            uint32_t flags = i % 2 ? HLSL_SKIP_OPTIMIZATION : 0;
            /* Only the first profile has room for every program. */
            if (i < 2) must_compile(source.characters, profiles[0], flags);
            if (i >= 2 && compile(source.characters, profiles[i / 2], flags) != STATUS_OK) continue;
            compiled++;
            for (uint32_t seed = 0; seed < 6; seed++) compare(&source, profiles[i / 2], seed);
        }
    }
    assert_true(compiled > tried * 3 / 4);
}

int main(int argc, char **argv) {
    if (argc > 1) program_count = (uint32_t)strtoul(argv[1], NULL, 10);
    const struct CMUnitTest tests[] = {cmocka_unit_test(programs_give_their_values)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
