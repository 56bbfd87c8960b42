/* Random programs, with branches and loops that lanes leave at different times, against a plain interpreter. */
#include "canvas.h"
#include "base/log.h"
#include <stdlib.h>

enum { VARIABLES = 5, ARRAY_LENGTH = 3, POOL = 512, UNIFORMS = 12 };

/* The interpreter runs the statements, not the IR, so that the builder and the passes are tested too. */
typedef enum { ASSIGN, PUT, GET, READ_ROW, BRANCH, REPEAT, LEAVE, SKIP } Kind;

typedef struct Statement {
    Kind kind;
    IrOp op;
    uint32_t target, sources[3]; /* Sources past the variables are uniforms. */
    const struct Statement *body, *other, *next;
} Statement;

static Statement pool[POOL];
static uint32_t pool_count, uniforms[UNIFORMS];
static uint32_t spacing; /* Of the array's elements that are used, since long arrays take other ways than short ones. */

static const Statement *random_block(uint32_t depth, bool in_loop) {
    static const IrOp ops[] = {IR_IADD, IR_IADD, IR_ISUB, IR_IMUL, IR_XOR, IR_AND, IR_USHR, IR_UMIN, IR_ILT};
    const Statement *next = NULL;
    for (uint32_t count = depth ? canvas_random(5) : 9; count-- && pool_count < POOL;) {
        Statement *statement = &pool[pool_count++];
        Kind kind = canvas_random(2) ? ASSIGN : canvas_random(depth > 3 ? BRANCH : in_loop ? SKIP + 1 : LEAVE);
        *statement = (Statement){kind, ops[canvas_random(COUNT_OF(ops))], canvas_random(VARIABLES), .next = next};
        for (int i = 0; i < 3; i++) statement->sources[i] = canvas_random(VARIABLES + 2);
        if (kind == BRANCH || kind == REPEAT) statement->body = random_block(depth + 1, in_loop || kind == REPEAT);
        if (kind == BRANCH) statement->other = random_block(depth + 1, in_loop);
        next = statement;
    }
    return next;
}

static IrValue read_source(IrBuilder *builder, uint32_t source) {
    return source < VARIABLES ? ir_load(builder, source) : ir_uniform(builder, 0, source);
}

static void build_block(IrBuilder *builder, const Statement *statement) {
    for (; statement; statement = statement->next) {
        IrValue a = read_source(builder, statement->sources[0]), b = read_source(builder, statement->sources[1]);
        IrValue few = IR(builder, AND, a, ir_bits(builder, 3)), is_chosen = IR(builder, IEQ, few, ir_bits(builder, 1));
        IrValue element = IR(builder, IMUL, few, ir_bits(builder, spacing));
        IrVariable counter = statement->kind == REPEAT ? ir_variables(builder, 1) : 0;
        switch (statement->kind) {
        case ASSIGN:
            ir_store(builder, statement->target, ir_emit(builder, statement->op, (IrValue[]){a, b}, 2, NULL));
            break;
        case PUT: ir_array_store(builder, 0, element, 2, b); break;
        case GET:
            ir_store(builder, statement->target, IR(builder, XOR, b, ir_array_load(builder, 0, element, 2)));
            break;
        case READ_ROW:
            ir_store(builder, statement->target, IR(builder, XOR, b, ir_uniform_at(builder, 0, 1, few)));
            break;
        case LEAVE: IR(builder, BREAK, is_chosen); break;
        case SKIP: IR(builder, CONTINUE, is_chosen); break;
        case BRANCH:
            ir_if(builder, is_chosen);
            build_block(builder, statement->body);
            ir_else(builder);
            build_block(builder, statement->other);
            ir_end_if(builder);
            break;
        case REPEAT:
            ir_store(builder, counter, ir_bits(builder, 0));
            ir_loop(builder);
            IR(builder, BREAK, IR(builder, UGE, ir_load(builder, counter), few));
            ir_store(builder, counter, IR(builder, IADD, ir_load(builder, counter), ir_bits(builder, 1)));
            build_block(builder, statement->body);
            ir_end_loop(builder);
        }
    }
}

typedef struct {
    uint32_t variables[VARIABLES], array[ARRAY_LENGTH + 1];
} Lane;

/* Returns LEAVE or SKIP if one of them ended the block. */
static Kind interpret(Lane *lane, const Statement *statement) {
    for (; statement; statement = statement->next) {
        uint32_t sources[2], *target = &lane->variables[statement->target];
        for (int i = 0; i < 2; i++)
            sources[i] = (statement->sources[i] < VARIABLES ? lane->variables : uniforms)[statement->sources[i]];
        uint32_t few = sources[0] & 3;
        Kind ending = ASSIGN;
        switch (statement->kind) {
        case ASSIGN: *target = ir_evaluate(statement->op, 0, sources); break;
        case PUT: lane->array[few] = few < ARRAY_LENGTH ? sources[1] : 0; break;
        case GET: *target = sources[1] ^ lane->array[few]; break;
        case READ_ROW: *target = sources[1] ^ (4 * few + 1 < UNIFORMS ? uniforms[4 * few + 1] : 0); break;
        case BRANCH: ending = interpret(lane, few == 1 ? statement->body : statement->other); break;
        case REPEAT:
            while (few-- && interpret(lane, statement->body) != LEAVE) {
            }
            break;
        default: ending = few == 1 ? statement->kind : ASSIGN;
        }
        if (ending != ASSIGN) return ending;
    }
    return ASSIGN;
}

static void use_program(const Statement *program) {
    IrBuilder builder;
    canvas_begin_shader(&builder);
    ir_variables(&builder, VARIABLES);
    ir_array(&builder, ARRAY_LENGTH * spacing);
    for (uint32_t i = 0; i < 4; i++) {
        IrValue whole = IR(&builder, FTOU, ir_system(&builder, IR_PIXEL_POSITION, i % 2));
        ir_store(&builder, i, IR(&builder, USHR, whole, ir_bits(&builder, i & 2)));
    }
    build_block(&builder, program);
    for (uint32_t i = 0; i < 4; i++)
        ir_output(&builder, 0, i,
                  IR(&builder, UTOF, IR(&builder, AND, ir_load(&builder, i + 1), ir_bits(&builder, 0xffff))));
    canvas_use_shader(&builder);
}

static void random_programs_run_as_if_each_pixel_were_alone(void **state) {
    (void)state;
    canvas.state.bindings[IR_PIXEL].constants[0] = (RenderConstants){uniforms, UNIFORMS};
    canvas.state.raster.viewport = (RenderViewport){0, 0, 29, 18, 0, 1};
    for (uint32_t round = 0; round < 150; round++) {
        pool_count = 0;
        spacing = round % 2 ? 1 : 7;
        const Statement *program = random_block(0, false);
        for (uint32_t i = 0; i < UNIFORMS; i++) uniforms[i] = canvas_random(1000);
        use_program(program);
        canvas_fill(0, (float[4]){0}, (float[4]){0});
        CanvasPicture *picture = canvas_read();
        for (uint32_t at = 0; at < 29 * 18; at++) {
            uint32_t x = at % 29, y = at / 29;
            Lane lane = {.variables = {x, y, x >> 2, y >> 2}};
            interpret(&lane, program);
            for (uint32_t i = 0; i < 4; i++) assert_int_equal((*picture)[y][x][i], lane.variables[i + 1] & 0xffff);
        }
    }
}

static void count_message(void *count, LogLevel level, const char *message) {
    *(int *)count += level == LOG_ERROR && strstr(message, "without end");
}

static void an_endless_loop_loses_the_renderer_until_it_recovers(void **state) {
    IrBuilder builder;
    int messages = 0;
    (void)state;
    canvas_begin_shader(&builder);
    IrVariable sum = ir_variables(&builder, 1);
    ir_loop(&builder);
    for (int i = 0; i < 50; i++)
        ir_store(&builder, sum, IR(&builder, ADD, ir_load(&builder, sum), ir_input(&builder, 0, 0)));
    IR(&builder, BREAK, IR(&builder, GE, ir_load(&builder, sum), ir_float(&builder, 70)));
    ir_end_loop(&builder);
    ir_output(&builder, 0, 0, ir_load(&builder, sum));
    canvas_use_shader(&builder);
    log_listen(count_message, &messages);
    canvas_draw(RENDER_POINTS, &(CanvasVertex){{0, 0, 0, 1}, {0}}, 1);
    render_finish(canvas.renderer);
    log_listen(NULL, NULL);
    assert_true(render_is_lost(canvas.renderer));
    assert_int_equal(messages, 1);
    render_recover(canvas.renderer);
    canvas_draw(RENDER_POINTS, &(CanvasVertex){{0, 0, 0, 1}, {1}}, 1);
    assert_true((*canvas_read())[0][0][0] == 100 && !render_is_lost(canvas.renderer));
}

int main(void) {
    setenv("RHW_SHADER_TIMEOUT", "20", 1);
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(random_programs_run_as_if_each_pixel_were_alone),
        CANVAS_TEST(an_endless_loop_loses_the_renderer_until_it_recovers),
    };
    return canvas_run_tests(tests, COUNT_OF(tests));
}
