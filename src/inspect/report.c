/* Writes --report: one frame as a single HTML page, with no scripts and no external files. All text that may come from
 * the program is escaped. */
#include "base/system/file.h"
#include "inspect/inspector.h"
#include "window/frames.h"
#include <errno.h>
#include <stdio.h>

enum { MOST_PICTURED_STEPS = 400 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><meta charset=\"utf-8\"><meta name=\"viewport\" "
    "content=\"width=device-width\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; style-src "
    "'unsafe-inline'\">\n"
    "<style>\n:root { color-scheme: light dark }\n"
    "body { font: 15px/1.4 system-ui, sans-serif; max-width: 76em; margin: 2em auto; padding: 0 1em }\n"
    "pre { white-space: pre-wrap; overflow-wrap: anywhere; background: #8882; padding: .7em }\n"
    "section { display: flex; flex-wrap: wrap; gap: 1em; border-top: 1px solid #8886; padding: .8em 0 }\n"
    "section > div { flex: 1 1 22em } h3, figure, ul { margin: 0 } ul { padding-left: 1.2em }\n"
    "img { display: block; outline: 1px solid #8886; image-rendering: pixelated } figcaption { font-size: 85% "
    "}\n</style>\n";

static void add_escaped(Text *page, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"'", *text))
            text_print(page, "&#%d;", *text);
        else
            text_add_bytes(page, text, 1);
    }
}

/* Appends `text`, escaped and wrapped in an HTML element, unless it is empty. It then frees `text`. */
static void add_element(Text *page, const char *tag, Text *text) {
    if (text->length) {
        text_print(page, "<%s>", tag);
        add_escaped(page, text->characters);
        text_print(page, "</%s>\n", tag);
    }
    text_free(text);
}

static void add_pictures(Inspector *inspector, const RenderTargets *targets) {
    Text *page = &inspector->report_steps;
    text_add(page, "</div>\n");
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS && inspector->report_pictures < MOST_PICTURED_STEPS; i++) {
        Format format = inspect_target_format(targets, i);
        if (!format) continue;
        text_add(page, "<figure><img alt=\"\" src=\"data:image/png;base64,");
        picture_add_thumbnail(page, i < RENDER_MAX_TARGETS ? targets->colors[i] : targets->depth, format);
        text_print(page,
                   i < RENDER_MAX_TARGETS ? "\"><figcaption>Target %u" : "\"><figcaption>Depth, from nearest in black",
                   i);
        text_add(page, "</figcaption></figure>\n");
    }
    inspector->report_pictures++;
    text_add(page, "</section>\n");
}

/* Adds a link to the stage's shader. Each distinct listing appears once, at the end of the page. */
static void add_shader(Inspector *inspector, const RenderState *state, IrStage stage) {
    const char *name = stage == IR_VERTEX ? "Vertex" : "Pixel";
    Text listing = {0};
    if (!state->pipeline.shaders[stage]) return;

    inspector->front_end.list_shader(inspector->front_end.device, stage, &listing);
    bool is_fixed = !listing.length;
    if (is_fixed) ir_print(render_shader_program(state->pipeline.shaders[stage]), &listing);

    uintptr_t number = (uintptr_t)table_find(&inspector->listing_numbers, text_string(&listing), listing.length);
    if (!number) {
        number = inspector->listing_numbers.count + 1;
        table_set(&inspector->listing_numbers, text_string(&listing), listing.length,
                  (void *)number); /* NOLINT: a number, as a table's value. */
        text_print(&inspector->report_listings, "<h3 id=\"shader%u\">Shader %u%s</h3>\n", (unsigned)number,
                   (unsigned)number, is_fixed ? ": fixed function, as rhw runs it" : "");
        add_element(&inspector->report_listings, "pre", &listing);
    }

    text_print(&inspector->report_steps, "<li>%s %s: <a href=\"#shader%u\">shader %u</a></li>\n", name,
               is_fixed ? "fixed function" : "shader", (unsigned)number, (unsigned)number);
    text_free(&listing);
}

static void add_textures(Inspector *inspector, const RenderState *state) {
    Text *page = &inspector->report_steps;
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    const IrProgram *program = shader ? render_shader_program(shader) : NULL;
    bool is_listed[RENDER_MAX_TEXTURES] = {0};
    for (IrValue value = 1; program && value < program->code.count; value++) {
        uint32_t slot = ir_at(program, value)->imm.sample.texture;
        if (ir_at(program, value)->op != IR_SAMPLE || is_listed[slot]) continue;
        is_listed[slot] = true;

        const RenderImage *image = state->bindings[IR_PIXEL].textures[slot].image;
        const RenderImageDesc *desc = image ? render_image_desc(image) : NULL;
        if (desc)
            text_print(page, "<li>Texture %u: %ux%u %s</li>\n", slot, desc->width, desc->height,
                       inspector->front_end.name_texture_format(inspector->front_end.device, slot).text);
        else
            text_print(page, "<li>Texture %u: none</li>\n", slot);
    }
}

void report_draw(Inspector *inspector, const RenderState *state, const RenderDraw *call) {
    Text *page = &inspector->report_steps, line = {0};
    text_print(page, "<section id=\"draw%u\"><div>\n", inspector->draw);
    text_print(&line, "Draw %u: ", inspector->draw);
    subject_summarize(inspector, state, call, &line);
    add_element(page, "h3", &line);

    text_add(page, "<ul>\n");
    for (IrStage stage = IR_VERTEX; stage <= IR_PIXEL; stage++) add_shader(inspector, state, stage);
    add_textures(inspector, state);
    for (StateTopic topic = 0; topic < TOPIC_COUNT; topic++) {
        names_describe(inspector, state, topic, &line);
        add_element(page, "li", &line);
    }

    text_add(page, "</ul>");
    add_pictures(inspector, &state->targets);
}

void report_clear(Inspector *inspector, const RenderTargets *targets, const RenderClear *clear) {
    Text line = {0};
    text_add(&inspector->report_steps, "<section><div>\n");
    text_add(&line, "Clear:");
    inspect_summarize_clear(clear, &line);
    add_element(&inspector->report_steps, "h3", &line);
    add_pictures(inspector, targets);
}

void report_write(Inspector *inspector) {
    const InspectSettings *wanted = &settings()->inspect;
    Text page = {0}, findings = {0};
    text_print(&page, "%s<title>rhw: frame %u</title>\n<h1>Frame %u: %u draws in Direct3D %d</h1>\n<h2>Findings</h2>\n",
               head, inspector->frame, inspector->frame, inspector->draw,
               (inspector->front_end.api == INSPECT_D3D9 ? 9 : 11) - inspector->front_end.is_older_api);

    findings_copy(&findings);
    if (!findings.length) text_add(&findings, "None.");
    add_element(&page, "pre", &findings);

    if (wanted->explains) text_add(&page, "<h2>The explained pixel</h2>\n");
    add_element(&page, "pre", &inspector->explanation);

    text_print(&page, "<h2>Clears and draws</h2>\n%s", text_string(&inspector->report_steps));
    if (inspector->report_pictures > MOST_PICTURED_STEPS)
        text_print(&page, "<p>Only the first %d have pictures.</p>\n", MOST_PICTURED_STEPS);
    text_print(&page, "<h2>Shaders</h2>\n%s</html>\n", text_string(&inspector->report_listings));

    errno = ENOMEM;
    if (page.failed || inspector->report_steps.failed || !file_write(wanted->report, page.characters, page.length))
        frames_note_failure("cannot write %s: %s", wanted->report, strerror(errno));
    else
        fprintf(stderr, "rhw: frame %u is described in %s\n", inspector->frame, wanted->report);

    text_free(&page);
    text_free(&inspector->report_steps);
}
