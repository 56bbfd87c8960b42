/* The job graph, the order of work that shares resources, and the renderer under load: full caches, part updates, no
 * memory, and fork. */
#include "render/renderer.h"
#include "stages.h"
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { JOBS = 3000 };

typedef struct {
    uint32_t items, after[2]; /* Each of `after` is an earlier job's index, or the job's own for none. */
    uint32_t results[40];     /* These are not atomic, so that ThreadSanitizer checks the pool's ordering. */
    bool is_finished;
} TestJob;

static TestJob jobs[JOBS];
static atomic_uint early_starts;

static void run_test_item(void *context, uint32_t item, uint32_t worker) {
    (void)worker;
    TestJob *job = context;
    for (uint32_t i = 0; i < 2; i++) early_starts += &jobs[job->after[i]] != job && !jobs[job->after[i]].is_finished;
    job->results[item]++;
}

static void finish_test_job(void *context, uint32_t worker) {
    (void)worker;
    TestJob *job = context;
    job->is_finished = true;
    for (uint32_t i = 0; i < job->items; i++) job->is_finished &= job->results[i] == 1;
}

static void random_jobs_run_once_and_after_those_they_name(void **state) {
    (void)state;
    ThreadPool *pool = &canvas.renderer->pool;
    static JobSet sets[JOBS];
    for (uint32_t i = 0; i < JOBS; i++) {
        TestJob *test = &jobs[i];
        *test = (TestJob){.items = 1 + canvas_random(i % 4 ? 2 : COUNT_OF(test->results))};
        Job job = {"test", run_test_item, test, .end = test->items, .finish = finish_test_job};
        for (uint32_t j = 0; j < 2; j++) {
            test->after[j] = i - canvas_random(MIN(i + 1, j ? 4 : 2 * POOL_JOBS));
            job_set_add(&job.after, sets[test->after[j]]);
        }
        sets[i] = pool_submit(pool, &job);

        if (i % 100) continue;
        pool_wait(pool, sets[test->after[1]]);
        assert_true(jobs[test->after[1]].is_finished);
    }

    pool_wait(pool, pool_all_jobs(pool));
    for (uint32_t i = 0; i < JOBS; i++) assert_true(jobs[i].is_finished);
    assert_int_equal(early_starts, 0);
}

/* Keeps one worker, and whatever waits for its job, busy until `*context` is set. */
static void hold_until_told(void *context, uint32_t item, uint32_t worker) {
    (void)item, (void)worker;
    while (!atomic_load((atomic_bool *)context)) thread_sleep(10000);
}

static void note_start_and_hold(void *context, uint32_t item, uint32_t worker) {
    atomic_bool *flags = context;
    flags[1] = true;
    hold_until_told(flags, item, worker);
}

static void work_passes_an_unrelated_job_but_not_a_related_one(void **state) {
    (void)state;
    Renderer *renderer = canvas.renderer;
    stages_use_plain_shaders();
    RenderBuffer *held = stages_buffer(1 << 20, NULL), *copy = stages_buffer(1 << 20, NULL);
    atomic_bool flags[2] = {false, false};
    submit_copy(renderer, (Job){"hold", note_start_and_hold, flags, .end = 1}, held->storage, NULL);
    hold_until_told(&flags[1], 0, 0);

    render_copy_buffer(renderer, copy, 0, held, 0, 1 << 20);
    stages_cover();
    assert_true((*canvas_read())[0][0][3] == 1);
    assert_true(render_buffer_is_busy(copy));

    flags[0] = true;
    render_finish(renderer);
    assert_false(render_buffer_is_busy(copy));
}

static void note_first_pixel(RenderReading *reading) { memcpy(reading + 1, reading->pixels.bytes, sizeof(float)); }

static void polls_timestamps_and_readings_do_not_wait(void **state) {
    (void)state;
    Renderer *renderer = canvas.renderer;
    atomic_bool flags[2] = {false, false};
    prepare_for_copy(renderer, canvas.color->storage, NULL);
    submit_copy(renderer, (Job){"hold", note_start_and_hold, flags, .end = 1}, canvas.color->storage, NULL);
    hold_until_told(&flags[1], 0, 0);

    RenderQuery *query = stages_begin_query(), *stamp = render_query_create(renderer);
    struct {
        RenderReading reading;
        float red;
    } first = {.reading.read = note_first_pixel};
    canvas_fill(0, (float[4]){1, 1, 1, 1}, (float[4]){1, 1, 1, 1});
    assert_true(render_query_end(query));
    render_query_stamp(stamp);
    render_image_read_later((RenderSurface){.image = canvas.color}, &first.reading);
    canvas_fill(0, (float[4]){2, 2, 2, 2}, (float[4]){2, 2, 2, 2});
    render_end_frame(renderer);
    for (uint32_t i = 0; i < 10; i++) assert_false(render_query_poll(query, true) || render_query_poll(stamp, true));

    uint64_t released = clock_nanoseconds();
    flags[0] = true;
    while (!render_query_poll(query, false)) continue;
    assert_int_equal(render_query_result(query), CANVAS_WIDTH * CANVAS_HEIGHT);
    assert_true(render_query_time(stamp) >= released);
    render_wait_for_reading(&first.reading);
    assert_true(first.red == 1 && (*canvas_read())[0][0][0] == 2);
    render_query_release(query);
    render_query_release(stamp);
}

enum { SIDE = 96, IMAGES = 4, TABLE_BYTES = 512 << 10, ENTRY_STEP = TABLE_BYTES / 8 };

/* Makes one random change to one of the images or to the buffer, from the others. */
static void change_at_random(RenderImage *const *images, RenderBuffer *buffer) {
    RenderState *state = &canvas.state;
    uint32_t to = canvas_random(IMAGES), from = (to + 1 + canvas_random(IMAGES - 1)) % IMAGES;
    RenderView source = {.image = images[from]}, table = {.buffer = buffer, .element_count = 8, .stride = ENTRY_STEP};
    uint32_t value = canvas_random(1 << 20), entry = canvas_random(8);
    state->targets = (RenderTargets){.colors[0].image = images[to]};

    switch (canvas_random(7)) {
    case 0: render_buffer_write(buffer, entry * ENTRY_STEP, &value, sizeof value); break;
    case 1: render_copy_buffer(canvas.renderer, buffer, entry * ENTRY_STEP, buffer, value % 8 * ENTRY_STEP, 4); break;
    case 2:
        render_copy(canvas.renderer, state->targets.colors[0], entry, 0, 0, (RenderSurface){.image = images[from]},
                    (RenderBox){0, entry, 0, SIDE, SIDE / 2, 1});
        break;
    case 3:
        state->bindings[IR_COMPUTE].textures[0] = source;
        state->bindings[IR_COMPUTE].uavs[0] = (RenderView){.image = images[to]};
        stages_dispatch(SIDE / 8, SIDE / 8, 1);
        break;
    case 4:
        render_clear(canvas.renderer, &state->targets,
                     &(RenderClear){{0, 0, 70, (int32_t)entry + 1}, .color_mask = 1, .color[0] = (float)value});
        break;
    default:
        state->bindings[IR_PIXEL].textures[0] = source;
        state->bindings[IR_VERTEX].textures[0] = (RenderView){.image = images[value % 2 ? from : to]};
        state->bindings[IR_VERTEX].textures[1] = table;
        state->bindings[IR_PIXEL].textures[1] = entry ? (RenderView){0} : table;
        stages_cover();
    }
}

static uint64_t hash_of_random_changes(bool waits_after_each) {
    stages_set_up(NULL);
    canvas.state.raster.viewport = (RenderViewport){0, 0, SIDE, SIDE, 0, 1};
#define INPUTS "Texture2D<uint> image : register(t0); ByteAddressBuffer table : register(t1);"
    stages_use(
        IR_VERTEX, INPUTS
        "void main(float4 at : POSITION, out uint sum : SUM, out float4 position : SV_Position) {"
        "position = at; sum = image[uint2(5, 3)]; for (uint i = 0; i < 8; i++) sum = sum * 3 + table.Load(i << 16); }");
    stages_use(IR_PIXEL, INPUTS "uint main(uint sum : SUM, float4 at : SV_Position) : SV_Target {"
                                "return image[at.yx] * 5 + sum + table.Load(0) + (uint)at.x; }");
    stages_use(IR_COMPUTE,
               INPUTS "RWTexture2D<uint> target; [numthreads(8, 8, 1)] void main(uint2 at : SV_DispatchThreadID) {"
                      "target[at] = target[at] * 7 + image[95 - at]; }");
    RenderImage *images[IMAGES];
    for (uint32_t i = 0; i < IMAGES; i++)
        images[i] = stages_image((RenderImageDesc){FORMAT_R32_UINT, SIDE, .height = SIDE});
    RenderBuffer *buffer = stages_buffer(TABLE_BYTES, NULL);

    uint64_t hashes[2] = {0};
    for (uint32_t step = 1; step <= 600; step++) {
        change_at_random(images, buffer);
        if (waits_after_each) render_finish(canvas.renderer);
        if (step % 75) continue;
        RenderPixels pixels = stages_pixels((RenderSurface){.image = images[canvas_random(IMAGES)]}, RENDER_MAP_READ);
        hashes[1] = hash_bytes(pixels.bytes, pixels.slice_pitch);
        hashes[0] = hash_bytes(hashes, sizeof hashes);
    }
    stages_tear_down(NULL);
    return hashes[0];
}

static void overlapping_work_gives_what_work_in_order_does(void **state) {
    (void)state;
    assert_int_equal(hash_of_random_changes(false), hash_of_random_changes(true));
}

/* Draws enough amplified points to fill the geometry stage's memory several times, with a blend that shows their order.
 */
static uint64_t hash_of_amplified_points(void) {
    canvas_clear();
    for (uint32_t i = 0; i < 6; i++) stages_draw((RenderDraw){RENDER_POINTS, .count = i % 2 ? 3000 : 7 + i});
    return hash_bytes(canvas_read(), sizeof(CanvasPicture));
}

static void deferred_rounds_draw_what_awaited_rounds_do(void **state) {
    (void)state;
    stages_use_plain_shaders();
    stages_use(IR_VERTEX, "uint main(uint id : SV_VertexID) : ID { return id; }");
    stages_use(IR_GEOMETRY, "[maxvertexcount(64)] void main(point uint id[1] : ID, inout PointStream<Vertex> points) {"
                            "for (uint i = 0; i < id[0] % 5; i++) {"
                            "Vertex v = {frac(id[0] * 0.37), i * 0.1, 0, 1, id[0], i, 0, 0.5}; points.Append(v); } }");
    canvas_blend(RENDER_ONE, RENDER_SOURCE_ALPHA);

    uint64_t deferred = hash_of_amplified_points(), rounds = canvas.renderer->deferred_rounds.last;
    RenderQuery *query = stages_begin_query();
    assert_int_equal(hash_of_amplified_points(), deferred);
    assert_true(stages_end_query(query).geometry_primitives > 18000);
    assert_true(rounds && canvas.renderer->deferred_rounds.last == rounds);
}

static CanvasVertex point_at(uint32_t number, float value) {
    uint32_t row = number / CANVAS_WIDTH % CANVAS_HEIGHT;
    return (CanvasVertex){{(float)(number % CANVAS_WIDTH), (float)row, 0, 1}, {value, 0, 0, 1}};
}

static void part_updates_of_a_large_buffer_share_one_pass(void **state) {
    (void)state;
    RenderBuffer *buffer = render_buffer_create(canvas.renderer, 8 << 20);
    canvas.state.streams[0] = (RenderStream){.buffer = buffer, .stride = sizeof(CanvasVertex)};
    canvas.state.dirty = RENDER_DIRTY_ALL;
    uint64_t pass = canvas.renderer->pass->number;

    for (uint32_t i = 0; i < CANVAS_WIDTH; i++) {
        CanvasVertex vertex = point_at(i, (float)i + 1);
        if (i < CANVAS_WIDTH / 2) {
            render_buffer_write(buffer, 0, &vertex, sizeof vertex);
        } else {
            memcpy(render_buffer_map(buffer, RENDER_MAP_WRITE), &vertex, sizeof vertex);
            render_buffer_unmap(buffer);
        }
        assert_true(render_draw(canvas.renderer, &canvas.state, &(RenderDraw){RENDER_POINTS, .count = 1}));
    }

    assert_int_equal(canvas.renderer->pass->number, pass);
    render_buffer_release(buffer);
    CanvasPicture *picture = canvas_read();
    for (uint32_t i = 0; i < CANVAS_WIDTH; i++) assert_true((*picture)[0][i][0] == (float)i + 1);
}

static void updates_beside_what_draws_read_need_no_job(void **state) {
    (void)state;
    RenderBuffer *buffer = render_buffer_create(canvas.renderer, 1 << 20);
    canvas.state.streams[0] = (RenderStream){.buffer = buffer, .stride = sizeof(CanvasVertex)};
    canvas.state.dirty = RENDER_DIRTY_ALL;
    for (uint32_t frame = 0; frame < 2; frame++) {
        uint64_t jobs_before = canvas.renderer->pool.submitted;
        for (uint32_t i = 0; i < CANVAS_WIDTH; i++) {
            CanvasVertex vertex = point_at(i, (float)(i + frame));
            render_buffer_write(buffer, i * sizeof vertex, &vertex, sizeof vertex);
            RenderDraw draw = {RENDER_POINTS, i % 2 ? i : 0, 1, .index_size = i % 2 ? 0 : 4, .index_memory = &i};
            assert_true(render_draw(canvas.renderer, &canvas.state, &draw));
        }
        assert_true(!frame || canvas.renderer->pool.submitted == jobs_before);
        CanvasPicture *picture = canvas_read();
        for (uint32_t i = 0; i < CANVAS_WIDTH; i++) assert_true((*picture)[0][i][0] == (float)(i + frame));
        render_finish(canvas.renderer);
    }
    render_buffer_release(buffer);
}

/* Updates parts of a vertex and an index buffer at random, between draws that read them in every way. */
static uint64_t hash_of_random_updates(bool waits_after_each) {
    enum { USED = 600, LONGEST = 40, BYTES = 1 << 20 };
    stages_set_up(NULL);
    stages_use_plain_shaders();
    canvas_blend(RENDER_ONE, RENDER_ONE);
    RenderBuffer *vertices = stages_buffer(BYTES, NULL), *indices = stages_buffer(BYTES, NULL);

    for (uint32_t step = 0; step < 4000; step++) {
        uint32_t first = canvas_random(USED), count = 1 + canvas_random(LONGEST), kind = canvas_random(200);
        CanvasVertex points[LONGEST];
        uint16_t numbers[LONGEST];
        for (uint32_t i = 0; i < count; i++) {
            CanvasVertex point = {{(float)canvas_random(16) / 9 - 0.9f, 0.1f, 0, 1}, {(float)canvas_random(99)}};
            points[i] = point;
            numbers[i] = (uint16_t)(first + canvas_random(LONGEST));
        }
        canvas.state.streams[0] = (RenderStream){.buffer = vertices,
                                                 .offset = first % 3 * 40 * sizeof *points,
                                                 .stride = sizeof *points,
                                                 .instance_step = kind % 8 == 0};
        RenderDraw draw = {RENDER_POINTS, first, count, .instances = 1 + kind % 3, .first_instance = first};
        if (kind % 2) draw = (RenderDraw){RENDER_POINTS, first, count, .index_size = 2, indices, .base_vertex = 50};

        if (kind < 70)
            render_buffer_write(vertices, first * sizeof *points, points, count * sizeof *points);
        else if (kind < 100)
            render_buffer_write(indices, first * sizeof *numbers, numbers, count * sizeof *numbers);
        else if (kind < 190)
            assert_true(render_draw(canvas.renderer, &canvas.state, &draw));
        else if (kind == 190)
            render_copy_buffer(canvas.renderer, vertices, first * sizeof *points, vertices, 0, count * sizeof *points);
        else
            (kind % 2 ? render_flush : render_finish)(canvas.renderer);
        if (waits_after_each) render_finish(canvas.renderer);
    }
    uint64_t hash = hash_bytes(canvas_read(), sizeof(CanvasPicture));
    stages_tear_down(NULL);
    return hash;
}

static void draws_see_the_updates_before_them_and_no_others(void **state) {
    (void)state;
    assert_int_equal(hash_of_random_updates(false), hash_of_random_updates(true));
}

static void a_large_update_of_a_busy_buffer_arrives_whole(void **state) {
    (void)state;
    enum { WORDS = 700000 };
    RenderBuffer *buffer = stages_buffer((WORDS + 2) * sizeof(uint32_t), NULL), *before = stages_buffer(1 << 20, NULL);
    uint32_t *words = memory_allocate(WORDS * sizeof *words);
    for (uint32_t i = 0; i < WORDS; i++) words[i] = i + 1;

    atomic_bool is_released = false;
    submit_reader(canvas.renderer, (Job){"hold", hold_until_told, &is_released, .end = 1}, buffer->storage);
    render_copy_buffer(canvas.renderer, before, 0, buffer, 0, 1 << 20);
    render_buffer_write(buffer, sizeof *words, words, WORDS * sizeof *words);
    is_released = true;

    assert_memory_equal(stages_words(buffer) + 1, words, WORDS * sizeof *words);
    assert_int_equal(stages_words(buffer)[WORDS + 1] | stages_words(before)[1], 0);
    memory_free(words);
}

/* Draws a point with each of `count` pipelines, and returns how many had to be compiled. */
static uint32_t draw_with_pipelines(uint32_t count) {
    uint32_t before = canvas.renderer->pipelines.additions;
    for (uint32_t i = 0; i < count; i++) {
        /* A vertex element that no shader reads still makes another pipeline. */
        canvas.state.pipeline.elements[2] = (RenderElement){CANVAS_VALUE + 1, FORMAT_R32_FLOAT, 0, (uint16_t)i};
        canvas.state.pipeline.element_count = 3;
        CanvasVertex vertex = point_at(i, (float)count);
        canvas_draw(RENDER_POINTS, &vertex, 1);
    }
    return canvas.renderer->pipelines.additions - before;
}

static void a_few_pipelines_too_many_cost_a_few_compilations(void **state) {
    (void)state;
    assert_int_equal(draw_with_pipelines(180), 180);
    canvas.renderer->pipeline_budget = canvas.renderer->pipelines.bytes;
    assert_int_equal(draw_with_pipelines(180), 0);

    for (uint32_t frame = 0; frame < 4; frame++) assert_in_range(draw_with_pipelines(190), 10, 45);
    assert_true(canvas.renderer->pipelines.bytes <= canvas.renderer->pipeline_budget);
    CanvasPicture *picture = canvas_read();
    for (uint32_t i = 0; i < 190; i++) assert_true((*picture)[0][i][0] == 190);
}

static void a_pass_without_memory_for_bins_is_drawn_in_parts(void **state) {
    (void)state;
    enum { PIXELS = CANVAS_WIDTH * CANVAS_HEIGHT, LAYERS = 3 };
    RenderBuffer *buffer = render_buffer_create(canvas.renderer, PIXELS * sizeof(CanvasVertex));
    CanvasVertex *vertices = render_buffer_map(buffer, RENDER_MAP_WRITE);
    for (uint32_t i = 0; i < PIXELS; i++) vertices[i] = point_at(i, 1);
    render_buffer_unmap(buffer);
    canvas.state.streams[0] = (RenderStream){.buffer = buffer, .stride = sizeof *vertices};
    canvas_blend(RENDER_ONE, RENDER_ONE);
    canvas.state.dirty = RENDER_DIRTY_ALL;

    size_t failures = memory_failures();
    memory_fail_above(32 << 10);
    for (uint32_t i = 0; i < 2 * LAYERS; i++) {
        RenderClear top_row = {{0, 0, CANVAS_WIDTH, 1}, .color_mask = 1};
        if (i == LAYERS) assert_true(render_clear(canvas.renderer, &canvas.state.targets, &top_row));
        assert_true(render_draw(canvas.renderer, &canvas.state, &(RenderDraw){RENDER_POINTS, .count = PIXELS}));
    }
    CanvasPicture *picture = canvas_read();
    memory_fail_above(PTRDIFF_MAX);

    render_buffer_release(buffer);
    assert_true(memory_failures() > failures && !render_is_lost(canvas.renderer));
    FOR_EACH_PIXEL (x, y) assert_true((*picture)[y][x][0] == (y ? 2 * LAYERS : LAYERS));
}

static void a_draw_is_tried_again_and_then_reported(void **state) {
    (void)state;
    const float ones[4] = {1, 1, 1, 1};
    render_lose_on_failure(canvas.renderer);
    memory_fail_nth(1);
    canvas_fill(0, ones, ones);
    assert_int_equal(memory_fail_nth(0), 0);
    assert_true((*canvas_read())[9][9][0] == 1 && !render_is_lost(canvas.renderer));

    canvas_blend(RENDER_ONE, RENDER_ONE);
    canvas.state.streams[0] = (RenderStream){0};
    canvas.state.dirty = RENDER_DIRTY_ALL;
    memory_fail_above(0);
    bool is_drawn = render_draw(canvas.renderer, &canvas.state, &(RenderDraw){RENDER_POINTS, .count = 1});
    memory_fail_above(PTRDIFF_MAX);
    assert_true(!is_drawn && render_is_lost(canvas.renderer) && render_has_left_work_out(canvas.renderer));

    render_recover(canvas.renderer);
    canvas_fill(0, ones, ones);
    assert_true((*canvas_read())[9][9][0] == 2);
}

static void the_child_of_a_fork_completes_the_work_in_flight(void **state) {
#ifdef __has_feature
#if __has_feature(thread_sanitizer)
    skip(); /* ThreadSanitizer lets no child of a process with threads start its own. */
#endif
#endif
    const float ones[4] = {1, 1, 1, 1};
    canvas_blend(RENDER_ONE, RENDER_ONE);
    for (uint32_t round = 0, fills = 0; round < 3; round++) {
        for (uint32_t i = 0; i < 10; i++, fills++) {
            canvas_fill(0, ones, ones);
            render_flush(canvas.renderer);
        }

        pid_t child = fork();
        if (!child) {
            alarm(60);
            canvas_fill(0, ones, ones);
            CanvasPicture *picture = canvas_read();
            bool is_wrong = false;
            FOR_EACH_PIXEL (x, y) is_wrong |= (*picture)[y][x][0] != (float)fills + 1;
            canvas_tear_down(state);
            _exit(is_wrong);
        }
        int status = -1;
        assert_int_equal(waitpid(child, &status, 0), child);
        assert_int_equal(status, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        CANVAS_TEST(random_jobs_run_once_and_after_those_they_name),
        STAGES_TEST(work_passes_an_unrelated_job_but_not_a_related_one),
        CANVAS_TEST(polls_timestamps_and_readings_do_not_wait),
        cmocka_unit_test(overlapping_work_gives_what_work_in_order_does),
        STAGES_TEST(deferred_rounds_draw_what_awaited_rounds_do),
        CANVAS_TEST(part_updates_of_a_large_buffer_share_one_pass),
        CANVAS_TEST(updates_beside_what_draws_read_need_no_job),
        cmocka_unit_test(draws_see_the_updates_before_them_and_no_others),
        STAGES_TEST(a_large_update_of_a_busy_buffer_arrives_whole),
        CANVAS_TEST(a_few_pipelines_too_many_cost_a_few_compilations),
        CANVAS_TEST(a_pass_without_memory_for_bins_is_drawn_in_parts),
        CANVAS_TEST(a_draw_is_tried_again_and_then_reported),
        CANVAS_TEST(the_child_of_a_fork_completes_the_work_in_flight),
    };
    setenv("RHW_THREADS", "4", 1);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
