/* Splits text into words, and fills lines with them.
 *
 * D3DX wraps text in its own way, which is not that of GDI's DrawText:
 * - A word is a run of letters, of digits or of punctuation, with the spaces after it, which must fit too.
 * - A word that is wider than a whole line is split between any two glyphs.
 * - Tabs take no room unless they are expanded, and carriage returns never do. */
#include "d3dx9/font/layout.h"

/* The most characters that are turned into glyphs at once. Longer text is split, so that the time stays linear. */
enum { LONGEST_RUN = 1024 };

typedef enum {
    KIND_LETTER,
    KIND_DIGIT,
    KIND_PUNCTUATION,
    KIND_SYMBOL,    /* ASCII marks such as # and @, which Uniscribe keeps apart from other punctuation. */
    KIND_IDEOGRAPH, /* Chinese and Japanese have no spaces, so each of their characters is a word. */
    KIND_CLOSING,   /* Chinese or Japanese punctuation that must not start a line. */
    KIND_SPACE,
    KIND_CONTROL,
} CharacterKind;

static bool is_control(uint32_t character) { return character == '\t' || character == '\n' || character == '\r'; }

static CharacterKind kind_beyond_ascii(uint32_t character) {
    if (character == 0x3000 || character == 0x200b) return KIND_SPACE;
    if (is_between(character, 0x2012, 0x2027)) return KIND_PUNCTUATION;

    bool is_closing_bracket = is_between(character, 0x3009, 0x3011) && character % 2;
    if (is_closing_bracket || character == 0x3001 || character == 0x3002 || character == 0x30fc ||
        character == 0xff01 || character == 0xff09 || character == 0xff0c || character == 0xff1f)
        return KIND_CLOSING;

    if (is_between(character, 0x2e80, 0x9fff) || is_between(character, 0xf900, 0xfaff) ||
        is_between(character, 0xff00, 0xff9f) || is_between(character, 0x20000, 0x3ffff))
        return KIND_IDEOGRAPH;
    return KIND_LETTER;
}

static inline CharacterKind kind_of(uint32_t character) {
    if (is_between(character | 0x20, 'a', 'z')) return KIND_LETTER;
    if (character == ' ') return KIND_SPACE;
    if (character >= 0x80) return kind_beyond_ascii(character);
    if (is_between(character, '0', '9')) return KIND_DIGIT;
    if (is_control(character)) return KIND_CONTROL;
    return strchr("#$&',;<>?@\\^_`{|}~", (int)character) ? KIND_SYMBOL : KIND_PUNCTUATION;
}

/* The state of the line that is being filled. */
typedef struct {
    TextLayout *layout;
    const uint32_t *characters;
    size_t count;
    DWORD format;
    int64_t wrap_width;
    bool reorders; /* Whether any of the text may run from right to left. */

    TextLine line;
    size_t first_character, end_character; /* The line's characters, without any white space at its end. */
    int64_t x;                             /* The pen's position in the line. */
    bool started;                          /* Whether the line has a word or a tab yet. */
} LineBreaker;

static HRESULT find_run(LineBreaker *breaker, size_t first, size_t end, bool right_to_left, const ShapedRun **run) {
    TextLayout *layout = breaker->layout;
    return run_cache_find(&layout->runs, layout->atlas, breaker->characters + first, end - first, right_to_left, run);
}

/* Appends glyphs to the line, and moves the pen past them. */
static HRESULT append_glyphs(LineBreaker *breaker, const RunGlyph *glyphs, size_t count) {
    TextLayout *layout = breaker->layout;
    if (!ARRAY_RESERVE(layout->placed, layout->placed.count + count)) return E_OUTOFMEMORY;

    PlacedGlyph *placed = layout->placed.items + layout->placed.count;
    int64_t x = breaker->x;
    for (size_t i = 0; i < count; i++) {
        placed[i] = (PlacedGlyph){glyphs[i].glyph, x + glyphs[i].x_offset, glyphs[i].y_offset};
        x += glyphs[i].advance;
    }
    layout->placed.count += count;
    breaker->x = x;
    return D3D_OK;
}

static void move_to_tab_stop(LineBreaker *breaker) {
    int32_t tab_width = breaker->layout->tab_width;
    breaker->x = (breaker->x / tab_width + 1) * tab_width;
}

/* Lays the current line's glyphs out again in the order in which they are seen. The line was filled in the order of
 * reading, which differs for right-to-left text. */
static HRESULT reorder_line(LineBreaker *breaker) {
    breaker->layout->placed.count = breaker->line.first;
    breaker->x = 0;

    for (size_t at = breaker->first_character; at < breaker->end_character;) {
        if (is_control(breaker->characters[at])) {
            if (breaker->characters[at++] == '\t' && breaker->format & DT_EXPANDTABS) move_to_tab_stop(breaker);
            continue;
        }

        size_t first = at;
        while (at < breaker->end_character && at - first < LONGEST_RUN && !is_control(breaker->characters[at])) at++;
        const ShapedRun *run;
        HRESULT result = find_run(breaker, first, at, breaker->format & DT_RTLREADING, &run);
        if (SUCCEEDED(result)) result = append_glyphs(breaker, run->glyphs, run->count);
        if (FAILED(result)) return result;
    }
    breaker->line.width = breaker->x;
    return D3D_OK;
}

/* Adds the current line to the layout, and starts another at the character with index `next`. */
static HRESULT finish_line(LineBreaker *breaker, size_t next) {
    TextLayout *layout = breaker->layout;
    HRESULT result = breaker->reorders ? reorder_line(breaker) : D3D_OK;
    if (FAILED(result)) return result;

    breaker->line.end = layout->placed.count;
    if (!ARRAY_PUSH(layout->lines, breaker->line)) return E_OUTOFMEMORY;

    breaker->line = (TextLine){.first = layout->placed.count};
    breaker->first_character = breaker->end_character = next;
    breaker->x = 0;
    breaker->started = false;
    return D3D_OK;
}

typedef struct {
    CharacterKind kind;
    size_t first, spaces, end; /* The indices of the word's first character, its first trailing space and its end. */
} TextWord;

static TextWord find_word(const LineBreaker *breaker, size_t first) {
    const uint32_t *characters = breaker->characters;
    size_t at = first, limit = MIN(breaker->count, first + LONGEST_RUN);
    TextWord word = {.kind = kind_of(characters[first]), .first = first};

    if (word.kind == KIND_IDEOGRAPH)
        at++;
    else if (word.kind != KIND_SPACE)
        while (at < limit && kind_of(characters[at]) == word.kind) at++;
    while (at < limit && characters[at] >= 0x80 && kind_of(characters[at]) == KIND_CLOSING) at++;
    word.spaces = at;

    while (at < limit && kind_of(characters[at]) == KIND_SPACE) at++;
    word.end = at;
    return word;
}

/* Finds the kerning between a word's last trailing space and the first letter of the next word. */
static HRESULT find_kerning_after(LineBreaker *breaker, const TextWord *word, int32_t *kerning) {
    size_t next = word->end;
    *kerning = 0;
    if (breaker->reorders || word->spaces == next || next == breaker->count) return D3D_OK;
    if (word->kind != KIND_LETTER && word->kind != KIND_SPACE) return D3D_OK;
    if (kind_of(breaker->characters[next]) != KIND_LETTER) return D3D_OK;

    const ShapedRun *run;
    HRESULT result = find_run(breaker, next - 1, next + 1, false, &run);
    if (FAILED(result) || run->count != 2) return result;
    int32_t kerned_advance = run->glyphs[0].advance;

    result = find_run(breaker, next - 1, next, false, &run);
    if (SUCCEEDED(result)) *kerning = kerned_advance - (int32_t)run->width;
    return result;
}

/* Appends visible glyphs, which count in the line's width. `end` is the index of the character after them. */
static HRESULT add_ink(LineBreaker *breaker, const RunGlyph *glyphs, size_t count, size_t end) {
    HRESULT result = append_glyphs(breaker, glyphs, count);
    breaker->line.width = breaker->x;
    breaker->end_character = end;
    return result;
}

static HRESULT add_whole_word(LineBreaker *breaker, const TextWord *word, const ShapedRun *run) {
    size_t spaces = MIN(word->end - word->spaces, run->count);
    int64_t end = breaker->x + run->width;

    HRESULT result = D3D_OK;
    if (word->spaces > word->first) result = add_ink(breaker, run->glyphs, run->count - spaces, word->spaces);
    breaker->x = end;
    return result;
}

/* Appends the glyph of the character with index `at`, on a new line if it does not fit on the current one. */
static HRESULT add_wrapping_glyph(LineBreaker *breaker, RunGlyph glyph, size_t at, bool is_space) {
    HRESULT result = breaker->x + glyph.advance > breaker->wrap_width ? finish_line(breaker, at) : D3D_OK;
    if (FAILED(result)) return result;

    if (!is_space) return add_ink(breaker, &glyph, 1, at + 1);
    breaker->x += glyph.advance;
    return D3D_OK;
}

/* Adds a word that is wider than a line, breaking it between glyphs. If the word does not have one glyph for each
 * character, in order, each character's glyph is looked up alone. */
static HRESULT split_word(LineBreaker *breaker, const TextWord *word, const ShapedRun *run) {
    bool one_to_one = !breaker->reorders && run->count == word->end - word->first;

    HRESULT result = D3D_OK;
    for (size_t at = word->first; SUCCEEDED(result) && at < word->end; at++) {
        if (!one_to_one) result = find_run(breaker, at, at + 1, false, &run);
        if (FAILED(result) || !run->count) continue;
        result = add_wrapping_glyph(breaker, run->glyphs[one_to_one ? at - word->first : 0], at, at >= word->spaces);
    }
    return result;
}

static HRESULT take_word(LineBreaker *breaker, const TextWord *word) {
    int32_t kerning;
    const ShapedRun *run = NULL;
    HRESULT result = find_kerning_after(breaker, word, &kerning);
    if (SUCCEEDED(result)) result = find_run(breaker, word->first, word->end, false, &run);
    if (FAILED(result)) return result;

    int64_t width = run->width + kerning;
    if (breaker->x && breaker->x + width > breaker->wrap_width) {
        /* Finishing a line may empty the RunCache, so the word's glyphs are looked up again. */
        result = finish_line(breaker, word->first);
        if (SUCCEEDED(result)) result = find_run(breaker, word->first, word->end, false, &run);
        if (FAILED(result)) return result;
    }

    result = width > breaker->wrap_width ? split_word(breaker, word, run) : add_whole_word(breaker, word, run);
    breaker->x += kerning;
    breaker->started = true;
    return result;
}

static HRESULT take_control(LineBreaker *breaker, size_t at) {
    uint32_t character = breaker->characters[at];
    if (character == '\n' && !(breaker->format & DT_SINGLELINE)) return finish_line(breaker, at + 1);
    if (character != '\t' || !(breaker->format & DT_EXPANDTABS)) return D3D_OK;

    HRESULT result = breaker->x >= breaker->wrap_width ? finish_line(breaker, at) : D3D_OK;
    move_to_tab_stop(breaker);
    breaker->started = true;
    return result;
}

HRESULT text_layout_break_lines(TextLayout *layout, DWORD format, int64_t wrap_width, size_t most_lines) {
    LineBreaker breaker = {
        .layout = layout,
        .characters = layout->characters.items,
        .count = layout->characters.count,
        .format = format,
        .wrap_width = wrap_width,
        .reorders = format & DT_RTLREADING || has_right_to_left(layout->characters.items, layout->characters.count),
    };
    layout->lines.count = layout->placed.count = 0;

    for (size_t at = 0; at < breaker.count && layout->lines.count < most_lines;) {
        HRESULT result;
        if (is_control(breaker.characters[at])) {
            result = take_control(&breaker, at++);
        } else {
            TextWord word = find_word(&breaker, at);
            result = take_word(&breaker, &word);
            at = word.end;
        }
        if (FAILED(result)) return result;
    }
    return breaker.started ? finish_line(&breaker, 0) : D3D_OK;
}

void text_layout_free(TextLayout *layout) {
    run_cache_free(&layout->runs);
    ARRAY_FREE(layout->characters);
    ARRAY_FREE(layout->lines);
    ARRAY_FREE(layout->placed);
}
