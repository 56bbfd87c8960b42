/* Reads a trace's log as steps, and finds the first NaN and infinity in them.
 *
 * A move does not say what type its bits have, and a mask of all ones would be a NaN. So the reader follows the type of
 * each temporary register from the instruction that has made its value. Only what is known to be a float can be
 * special. */
#include "replay/trace/trace.h"

void trace_reader_open(TraceReader *reader, const Tracer *tracer, const uint32_t *log) {
    uint32_t end = CLAMP(log[LOG_END] / 4, LOG_FIRST_RECORD, TRACE_LOG_WORDS);
    *reader = (TraceReader){.tracer = tracer,
                            .next = log + LOG_FIRST_RECORD,
                            .end = log + end,
                            .is_full = end == TRACE_LOG_WORDS,
                            .temps = memory_zeroed(1 + 4 * DXBC_MAX_TEMPS, sizeof *reader->temps)};
    reader->lacks_memory = !reader->temps;
}

void trace_reader_close(TraceReader *reader) {
    ARRAY_FREE(reader->step.vectors);
    memory_free(reader->temps);
    text_free(&reader->first_special.text);
    text_free(&reader->first_nan.text);
}

/* Whether a component is the second word of a double. */
static bool is_high_word(const TraceVector *vector, uint32_t component) {
    return component % 2 && vector->mask >> (component - 1) & 1 && vector->numbers[component - 1].type == NUMBER_DOUBLE;
}

uint32_t trace_shown_components(const TraceVector *vector) {
    return vector->mask & ~((uint32_t)is_high_word(vector, 1) << 1 | (uint32_t)is_high_word(vector, 3) << 3);
}

void trace_name_vector(const TraceVector *vector, Text *text) {
    const TraceScalar *scalar = vector->scalar;
    text_add(text, scalar->name);
    if (scalar->names_components) text_add(text, ".");
    FOR_EACH_BIT (component, scalar->names_components ? vector->mask : 0) text_add_bytes(text, &"xyzw"[component], 1);
    if (scalar->meaning) text_print(text, " (%s)", scalar->meaning);
}

static void print_vector(const TraceVector *vector, Text *text) {
    uint32_t shown = trace_shown_components(vector);
    bool has_several = shown & (shown - 1);
    trace_name_vector(vector, text);
    text_add(text, has_several ? " = (" : " = ");
    FOR_EACH_BIT (component, shown) {
        number_print(vector->numbers[component], text);
        if (shown >> component > 1) text_add(text, ", ");
    }
    if (has_several) text_add(text, ")");
}

void trace_print_vectors(const TraceStep *step, TraceRole role, const char *before, const char *between, Text *text) {
    uint32_t count = 0;
    for (size_t i = 0; i < step->vectors.count; i++) {
        if (step->vectors.items[i].scalar->role != role) continue;
        text_add(text, count++ ? between : before);
        print_vector(&step->vectors.items[i], text);
    }
}

static bool have_same_name(const TraceScalar *a, const TraceScalar *b) {
    return a->role == b->role && !strcmp(a->name, b->name) &&
           (a->meaning && b->meaning ? !strcmp(a->meaning, b->meaning) : a->meaning == b->meaning);
}

/* The number of a component in the reader's `temps`. Entry 0 stands for any other register, and stays empty. */
static uint32_t temp_of(const TraceVector *vector, uint32_t component) {
    return vector->scalar->temp ? vector->scalar->temp - vector->scalar->component + component : 0;
}

/* Finds the history of an untyped result, which is that of a source with the same bits. A condition that happens to
 * have them does not count, unless all sources are conditions. */
static TempHistory inherit(const TraceReader *reader, uint32_t bits) {
    const TraceStep *step = &reader->step;
    TempHistory found = {NUMBER_UNTYPED, step->site};
    uint32_t sources = 0, conditions = 0;
    for (size_t i = 0; i < step->vectors.count; i++) {
        const TraceVector *vector = &step->vectors.items[i];
        bool is_source = vector->scalar->role == TRACE_READ || vector->scalar->role == TRACE_LITERAL;
        FOR_EACH_BIT (component, is_source ? vector->mask : 0) {
            Number number = vector->numbers[component];
            sources++;
            conditions += number.type == NUMBER_BOOL;
            if (number.words[0] != bits || number.type == NUMBER_BOOL) continue;
            found = (TempHistory){number.type, vector->makers[component] ? vector->makers[component] : step->site};
        }
    }
    return sources && conditions == sources ? (TempHistory){NUMBER_BOOL, step->site} : found;
}

static void add_scalar(TraceReader *reader, const TraceScalar *scalar, uint32_t bits) {
    TraceStep *step = &reader->step;
    TempHistory history = scalar->role == TRACE_READ ? reader->temps[scalar->temp] : (TempHistory){0, step->site};
    if (scalar->role == TRACE_WRITE && !scalar->type && scalar->source != FROM_RESOURCE)
        history = inherit(reader, bits);
    if (scalar->type) history.type = scalar->type;

    /* A step has few registers, but may have any number of variables. Their components come together. */
    enum { MOST_SEARCHED = 32 };
    size_t index = step->vectors.count - MIN(step->vectors.count, MOST_SEARCHED);
    while (index < step->vectors.count && !have_same_name(step->vectors.items[index].scalar, scalar)) index++;
    if (index == step->vectors.count && !ARRAY_PUSH(step->vectors, (TraceVector){.scalar = scalar})) {
        reader->lacks_memory = true;
        return;
    }

    TraceVector *vector = &step->vectors.items[index];
    vector->mask |= 1u << scalar->component;
    vector->numbers[scalar->component] = (Number){history.type, {bits}};
    vector->makers[scalar->component] = history.site;
}

/* Notes what the step has left in temporary registers, and joins the words of doubles. */
static void finish_vector(TraceReader *reader, TraceVector *vector) {
    FOR_EACH_BIT (component, vector->mask) {
        Number *number = &vector->numbers[component];
        if (vector->scalar->role == TRACE_WRITE && vector->scalar->temp)
            reader->temps[temp_of(vector, component)] = (TempHistory){number->type, vector->makers[component]};

        if (number->type == NUMBER_DOUBLE && !(component % 2) && vector->mask >> component & 2)
            number->words[1] = number[1].words[0];
        else if (number->type == NUMBER_DOUBLE)
            number->type = NUMBER_UINT;
    }
}

static void explain_special(const TraceStep *step, const TraceVector *vector, uint32_t component, Text *text) {
    const TraceScalar *scalar = vector->scalar;
    TraceVector alone = *vector;
    if (scalar->names_components)
        alone.mask &= (vector->numbers[component].type == NUMBER_DOUBLE ? 3u : 1u) << component;

    if (scalar->role == TRACE_WRITE && !step->site->is_last) {
        text_print(text, "`%s` %s ", step->site->text, scalar->source == FROM_RESOURCE ? "reads" : "makes");
        print_vector(&alone, text);
        if (scalar->source == FROM_RESOURCE) text_add(text, " from the texture or buffer");
        trace_print_vectors(step, TRACE_READ, scalar->source == FROM_RESOURCE ? ", at " : " from ", ", ", text);
        return;
    }

    print_vector(&alone, text);
    if (scalar->source == FROM_CONSTANT)
        text_add(text, " comes in through a constant");
    else if (scalar->source == FROM_INPUT)
        text_add(text, " comes in through an input");
    else if (step->site->is_last)
        text_add(text, " is an output");
    else if (vector->makers[component])
        text_print(text, " has its bits from `%s`", vector->makers[component]->text);
    else
        text_add(text, " comes in");
    if (!step->site->is_last) text_print(text, ", and is read by `%s`", step->site->text);
}

static void find_specials(TraceReader *reader, const TraceVector *vector) {
    const TraceStep *step = &reader->step;
    FOR_EACH_BIT (component, vector->scalar->role <= TRACE_WRITE ? trace_shown_components(vector) : 0) {
        const char *name = number_special_name(vector->numbers[component]);
        if (!name) continue;
        reader->ends_in_special |= step->site->is_last;

        TraceSpecial *specials[] = {&reader->first_special, &reader->first_nan};
        for (size_t i = 0; i < (strcmp(name, "NaN") ? 1u : 2u); i++) {
            if (specials[i]->name) continue;
            *specials[i] = (TraceSpecial){.step = step->number, .site = step->site, .name = name};
            explain_special(step, vector, component, &specials[i]->text);
        }
    }
}

/* Returns the site of the next record, or null if the log has no more whole records. */
static const TraceSite *peek(const TraceReader *reader) {
    const Tracer *tracer = reader->tracer;
    if (reader->lacks_memory || reader->next == reader->end || *reader->next >= tracer->sites.count) return NULL;
    const TraceSite *site = &tracer->sites.items[*reader->next];
    return site->scalar_count < (size_t)(reader->end - reader->next) ? site : NULL;
}

bool trace_read_step(TraceReader *reader) {
    TraceStep *step = &reader->step;
    step->site = NULL;
    step->vectors.count = 0;
    for (const TraceSite *site; (site = peek(reader)) && !(site->text && step->site);) {
        if (site->text) step->site = site;
        for (uint32_t i = 0; i < site->scalar_count; i++)
            add_scalar(reader, &reader->tracer->scalars.items[site->first_scalar + i], reader->next[1 + i]);
        reader->next += 1 + site->scalar_count;
    }
    if (!step->site) return false;

    step->number = reader->step_count++;
    reader->has_ended = step->site->is_last;
    for (size_t i = 0; i < step->vectors.count; i++) {
        finish_vector(reader, &step->vectors.items[i]);
        find_specials(reader, &step->vectors.items[i]);
    }
    return true;
}
