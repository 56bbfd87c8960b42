/* Writes --report: one frame as a single HTML page, with no scripts and no external files. All text that may come from
 * the program is escaped. */
#include "base/system/file.h"
#include "bytecode/dxbc/list/list.h"
#include "bytecode/sm1/sm1.h"
#include "inspect/inspector.h"
#include "window/frames.h"
#include <errno.h>
#include <stdio.h>

/* The page must stay small enough to send. When the pictures outgrow this many bytes, every second one is dropped. */
enum { PICTURE_BUDGET = 3 << 20 };

typedef struct {
    Text words, pictures;
} Section;

struct Report {
    ARRAY_OF(Section) sections;
    size_t picture_bytes;
    uint32_t halvings; /* Only sections whose number is a multiple of 2 to this power have pictures. */
    Text listings;
    Table listing_numbers;
    bool has_failed;
};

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

static void add_pictures(Text *page, const RenderTargets *targets) {
    for (uint32_t i = 0; i <= RENDER_MAX_TARGETS; i++) {
        Format format = inspect_target_format(targets, i);
        if (!format || format_has_blocks(format)) continue;
        text_add(page, "<figure><img alt=\"\" src=\"data:image/png;base64,");
        picture_add_thumbnail(page, inspect_target(targets, i), format);
        text_print(page,
                   i < RENDER_MAX_TARGETS ? "\"><figcaption>Target %u" : "\"><figcaption>Depth, from nearest in black",
                   i);
        text_add(page, "</figcaption></figure>\n");
    }
}

static bool is_pictured(const Report *report, size_t section) { return !(section & low_bits(report->halvings)); }

static void picture_last_section(Report *report, const RenderTargets *targets) {
    if (!is_pictured(report, report->sections.count - 1)) return;
    add_pictures(&ARRAY_LAST(report->sections).pictures, targets);
    report->picture_bytes += ARRAY_LAST(report->sections).pictures.length;

    while (report->picture_bytes > PICTURE_BUDGET && report->sections.count >> report->halvings > 1) {
        report->halvings++;
        for (size_t i = 0; i < report->sections.count; i++) {
            if (is_pictured(report, i)) continue;
            report->picture_bytes -= report->sections.items[i].pictures.length;
            text_free(&report->sections.items[i].pictures);
        }
    }
}

static void list_shader(const Inspector *inspector, const RenderShader *shader, Text *listing) {
    const ShaderOrigin *origin = render_shader_notes(shader)->origin;
    if (!origin || !origin->size) {
        ir_print(render_shader_program(shader), listing);
    } else if (inspector->front_end.api == INSPECT_D3D11) {
        dxbc_list(origin->bytecode, origin->size, 0, listing);
    } else {
        Sm1Shader code;
        if (status_is_ok(sm1_read(origin->bytecode, origin->size / 4, &code, listing))) sm1_list(&code, listing);
        sm1_free(&code);
    }
}

/* Adds a link to the stage's shader. Each distinct listing appears once, at the end of the page. */
static void add_shader(const Inspector *inspector, const RenderShader *shader, const char *stage, Text *page) {
    Report *report = inspector->report;
    Text listing = {0};
    if (!shader) return;

    bool is_fixed = inspect_is_fixed_function(shader);
    list_shader(inspector, shader, &listing);
    uintptr_t number = (uintptr_t)table_find(&report->listing_numbers, text_string(&listing), listing.length);
    if (!number) {
        number = report->listing_numbers.count + 1;
        table_set(&report->listing_numbers, text_string(&listing), listing.length,
                  (void *)number); /* NOLINT: a number, as a table's value. */
        text_print(&report->listings, "<h3 id=\"shader%u\">Shader %u%s</h3>\n", (unsigned)number, (unsigned)number,
                   is_fixed ? ": fixed function, as rhw runs it" : "");
        add_element(&report->listings, "pre", &listing);
    }

    text_print(page, "<li>%s %s: <a href=\"#shader%u\">shader %u</a></li>\n", stage,
               is_fixed ? "fixed function" : "shader", (unsigned)number, (unsigned)number);
    text_free(&listing);
}

static void add_textures(const Inspector *inspector, const RenderState *state, Text *page) {
    const RenderShader *shader = state->pipeline.shaders[IR_PIXEL];
    const IrProgram *program = shader ? render_shader_program(shader) : NULL;
    bool is_listed[RENDER_MAX_TEXTURES] = {0};
    for (IrValue value = 1; program && value < program->code.count; value++) {
        uint32_t slot = ir_at(program, value)->imm.sample.texture;
        if (ir_at(program, value)->op != IR_SAMPLE || is_listed[slot]) continue;
        is_listed[slot] = true;

        RenderImage *image = state->bindings[IR_PIXEL].textures[slot].image;
        Text line = {0};
        text_print(&line, "Texture %u: %s", slot, image ? "" : "none");
        if (image) summary_add_surface(inspector, (RenderSurface){.image = image}, &line);
        add_element(page, "li", &line);
    }
}

static void add_draw_state(const Inspector *inspector, const RenderState *state, Text *page) {
    add_shader(inspector, state->pipeline.shaders[IR_VERTEX], "Vertex", page);
    add_shader(inspector, state->pipeline.shaders[IR_PIXEL], "Pixel", page);
    add_textures(inspector, state, page);
    for (StateTopic topic = 0; topic < TOPIC_COUNT; topic++) {
        Text line = {0};
        names_describe(inspector, state, topic, &line);
        add_element(page, "li", &line);
    }
}

static Report *report_of(Inspector *inspector) {
    if (!inspector->report) inspector->report = memory_zeroed(1, sizeof(Report));
    return inspector->report;
}

void report_add(Inspector *inspector, const RenderState *state, const Command *command) {
    Report *report = report_of(inspector);
    if (!report || (report->has_failed |= !ARRAY_PUSH(report->sections, (Section){0}))) return;

    Text *page = &ARRAY_LAST(report->sections).words, line = {0};
    text_print(page, command->kind == COMMAND_DRAW ? "<section id=\"draw%u\"><div>\n" : "<section><div>\n",
               inspector->draw);
    summary_add_command(inspector, state, command, inspector->draw, &line);
    add_element(page, "h3", &line);

    text_add(page, "<ul>\n");
    if (command->kind == COMMAND_DRAW) add_draw_state(inspector, state, page);
    if (command->kind == COMMAND_DISPATCH) add_shader(inspector, state->stages.compute, "Compute", page);
    text_add(page, "</ul></div>\n");

    if (command->kind == COMMAND_DRAW) picture_last_section(report, &state->targets);
    if (command->kind == COMMAND_CLEAR) picture_last_section(report, command->clear.targets);
}

static void add_sections(Text *page, const Report *report) {
    text_add(page, "<h2>Commands</h2>\n");
    if (report->halvings)
        text_print(page, "<p>One in %u has pictures. <code>rhw view</code> shows them all.</p>\n",
                   1u << report->halvings);
    for (size_t i = 0; i < report->sections.count; i++) {
        const Section *section = &report->sections.items[i];
        text_print(page, "%s%s</section>\n", text_string(&section->words), text_string(&section->pictures));
        page->failed |= section->words.failed || section->pictures.failed;
    }
    text_print(page, "<h2>Shaders</h2>\n%s", text_string(&report->listings));
}

void report_write(Inspector *inspector, const Command *present) {
    const InspectSettings *wanted = &settings()->inspect;
    const Report *report = report_of(inspector);
    Text page = {0}, text = {0};
    text_print(&page, "%s<title>rhw: frame %u</title>\n<h1>Frame %u: %u draws in Direct3D %u</h1>\n", head,
               inspector->frame, inspector->frame, inspector->draw, inspect_version(inspector));
    if (present) add_pictures(&page, &(RenderTargets){.colors = {{.image = present->present.image}}});

    text_add(&page, "<h2>Findings</h2>\n");
    findings_copy(&text);
    if (!text.length) text_add(&text, "None.");
    add_element(&page, "pre", &text);

    if (wanted->explains) text_add(&page, "<h2>The explained pixel</h2>\n");
    text_add(&text, explain_text(inspector));
    add_element(&page, "pre", &text);
    if (report) add_sections(&page, report);
    text_add(&page, "</html>\n");

    errno = ENOMEM;
    if (page.failed || !report || report->has_failed || !file_write(wanted->report, page.characters, page.length))
        frames_note_failure("cannot write %s: %s", wanted->report, strerror(errno));
    else
        fprintf(stderr, "rhw: frame %u is described in %s\n", inspector->frame, wanted->report);
    text_free(&page);
    report_free(inspector);
}

void report_free(Inspector *inspector) {
    Report *report = inspector->report;
    if (!report) return;
    for (size_t i = 0; i < report->sections.count; i++) {
        text_free(&report->sections.items[i].words);
        text_free(&report->sections.items[i].pictures);
    }
    ARRAY_FREE(report->sections);
    text_free(&report->listings);
    table_free(&report->listing_numbers, NULL);
    memory_free(report);
    inspector->report = NULL;
}
