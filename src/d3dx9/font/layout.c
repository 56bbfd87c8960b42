/* D3DX wraps text in its own way, which is not that of GDI's DrawText:
 * - A word is a run of letters, of digits or of punctuation, with the spaces that follow it. Those must fit too.
 * - A word that is wider than a whole line is split between any two glyphs.
 * - Tabs take no room unless they are expanded, and carriage returns never do. */
#include "d3dx9/font/layout.h"

/* Longer text is shaped in pieces, so that time grows no faster than its length. */
enum { LONGEST_RUN = 1024 };

typedef enum {
    KIND_LETTER,
    KIND_DIGIT,
    KIND_PUNCTUATION,
    KIND_SYMBOL,    /* Uniscribe divides the punctuation of ASCII between two scripts, and this is the second. */
    KIND_IDEOGRAPH, /* Chinese and Japanese have no spaces, so each of their characters is a word. */
    KIND_CLOSING,   /* One of their marks that must not start a line. */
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
    size_t first_character, end_character; /* Without the white space at its end. */
    int64_t x;
    bool started;
} LineBreaker;

static HRESULT find_run(LineBreaker *breaker, size_t first, size_t end, bool right_to_left, const Run **run) {
    TextLayout *layout = breaker->layout;
    return run_cache_find(&layout->runs, layout->atlas, breaker->characters + first, end - first, right_to_left, run);
}

/* Places the glyphs, and moves the pen past them. */
static HRESULT place(LineBreaker *breaker, const RunGlyph *glyphs, size_t count) {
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

/* Words were placed in the order in which they are read. This places the line again, as it is seen. */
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
        const Run *run;
        TRY(find_run(breaker, first, at, breaker->format & DT_RTLREADING, &run));
        TRY(place(breaker, run->glyphs, run->count));
    }
    breaker->line.width = breaker->x;
    return D3D_OK;
}

/* The next line starts with the character `next`. */
static HRESULT finish_line(LineBreaker *breaker, size_t next) {
    TextLayout *layout = breaker->layout;
    if (breaker->reorders) TRY(reorder_line(breaker));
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
    size_t first, spaces, end; /* Its characters, and where the spaces among them start. */
} Word;

static Word find_word(const LineBreaker *breaker, size_t first) {
    const uint32_t *characters = breaker->characters;
    size_t at = first, limit = MIN(breaker->count, first + LONGEST_RUN);
    Word word = {.kind = kind_of(characters[first]), .first = first};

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

/* Fonts kern a space with the letter after it, which belongs to the next word. */
static HRESULT find_kerning_after(LineBreaker *breaker, const Word *word, int32_t *kerning) {
    size_t next = word->end;
    *kerning = 0;
    if (breaker->reorders || word->spaces == next || next == breaker->count) return D3D_OK;
    if (word->kind != KIND_LETTER && word->kind != KIND_SPACE) return D3D_OK;
    if (kind_of(breaker->characters[next]) != KIND_LETTER) return D3D_OK;

    const Run *run;
    TRY(find_run(breaker, next - 1, next + 1, false, &run));
    if (run->count != 2) return D3D_OK;
    int32_t kerned = run->glyphs[0].advance;
    TRY(find_run(breaker, next - 1, next, false, &run));
    *kerning = kerned - (int32_t)run->width;
    return D3D_OK;
}

/* `end` is the character after the glyphs. */
static HRESULT add_ink(LineBreaker *breaker, const RunGlyph *glyphs, size_t count, size_t end) {
    TRY(place(breaker, glyphs, count));
    breaker->line.width = breaker->x;
    breaker->end_character = end;
    return D3D_OK;
}

static HRESULT add_whole_word(LineBreaker *breaker, const Word *word, const Run *run) {
    size_t spaces = MIN(word->end - word->spaces, run->count);
    int64_t end = breaker->x + run->width;
    if (word->spaces > word->first) TRY(add_ink(breaker, run->glyphs, run->count - spaces, word->spaces));
    breaker->x = end;
    return D3D_OK;
}

/* Where glyphs and characters do not correspond one to one, each character is shaped alone. */
static HRESULT split_word(LineBreaker *breaker, const Word *word, const Run *run) {
    bool one_to_one = !breaker->reorders && run->count == word->end - word->first;
    for (size_t at = word->first; at < word->end; at++) {
        if (!one_to_one) TRY(find_run(breaker, at, at + 1, false, &run));
        if (!run->count) continue;
        RunGlyph glyph = run->glyphs[one_to_one ? at - word->first : 0];

        if (breaker->x + glyph.advance > breaker->wrap_width) TRY(finish_line(breaker, at));
        if (at < word->spaces)
            TRY(add_ink(breaker, &glyph, 1, at + 1));
        else
            breaker->x += glyph.advance;
    }
    return D3D_OK;
}

static HRESULT take_word(LineBreaker *breaker, const Word *word) {
    int32_t kerning;
    const Run *run;
    TRY(find_kerning_after(breaker, word, &kerning));
    TRY(find_run(breaker, word->first, word->end, false, &run));
    int64_t width = run->width + kerning;

    if (breaker->x && breaker->x + width > breaker->wrap_width) {
        TRY(finish_line(breaker, word->first));
        /* Reordering that line may have emptied the cache. */
        TRY(find_run(breaker, word->first, word->end, false, &run));
    }
    TRY(width > breaker->wrap_width ? split_word(breaker, word, run) : add_whole_word(breaker, word, run));
    breaker->x += kerning;
    breaker->started = true;
    return D3D_OK;
}

static HRESULT take_control(LineBreaker *breaker, size_t at) {
    uint32_t character = breaker->characters[at];
    if (character == '\n' && !(breaker->format & DT_SINGLELINE)) return finish_line(breaker, at + 1);

    if (character == '\t' && breaker->format & DT_EXPANDTABS) {
        if (breaker->x >= breaker->wrap_width) TRY(finish_line(breaker, at));
        move_to_tab_stop(breaker);
        breaker->started = true;
    }
    return D3D_OK;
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
        if (is_control(breaker.characters[at])) {
            TRY(take_control(&breaker, at++));
        } else {
            Word word = find_word(&breaker, at);
            TRY(take_word(&breaker, &word));
            at = word.end;
        }
    }
    return breaker.started ? finish_line(&breaker, 0) : D3D_OK;
}

void text_layout_free(TextLayout *layout) {
    run_cache_free(&layout->runs);
    ARRAY_FREE(layout->characters);
    ARRAY_FREE(layout->lines);
    ARRAY_FREE(layout->placed);
}
