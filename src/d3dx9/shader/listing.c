/* D3DXDisassembleShader. An HTML listing is made by escaping and colouring the plain one. */
#include "d3dx9/shader/listing.h"
#include "bytecode/effect/expression.h"
#include "d3dcompiler/d3dcompiler.h"

static HRESULT add_expression(const uint32_t *tokens, size_t count, Text *listing) {
    const char *problem = fx_expression_list(tokens, count, listing);
    return problem ? INVALID_DATA("%s", problem) : D3D_OK;
}

HRESULT listing_add_shader(const DWORD *code, Text *listing) {
    const uint32_t *tokens = (const uint32_t *)code;
    size_t count = D3DXGetShaderSize(code) / sizeof *tokens, preshader_size;
    if (*tokens == FX_TEXTURE_SHADER_TOKEN) return add_expression(tokens, count, listing);

    const uint32_t *preshader = fx_find_section(tokens, count, FX_PRESHADER_TAG, &preshader_size);
    HRESULT result = preshader ? add_expression(preshader, preshader_size / sizeof *preshader, listing) : D3D_OK;
    if (FAILED(result)) return result;

    const char *problem = bytecode_list_tokens(tokens, count * sizeof *tokens, listing);
    return problem ? INVALID_DATA("%s", problem) : D3D_OK;
}

/* The colours of an HTML listing, which match those of Microsoft's D3DX. */
static const char comment_colour[] = "#a0a0a0", keyword_colour[] = "#ffff40", operand_colour[] = "#e0e0e0",
                  number_colour[] = "#00ffff";

static void add_coloured(Text *html, const char *colour, const char *text, size_t length) {
    if (!length) return;
    text_print(html, "<font color = \"%s\">", colour);
    for (const char *at = text; at < text + length; at++) {
        const char *entity = *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : *at == '&' ? "&amp;" : NULL;
        text_add_bytes(html, entity ? entity : at, entity ? strlen(entity) : 1);
    }
    text_add(html, "</font>");
}

/* Colours one line, and returns its end. A line is a comment, or a keyword followed by operands and numbers. */
static const char *add_html_line(Text *html, const char *line) {
    for (const char *colour = keyword_colour; *line && *line != '\n'; colour = operand_colour) {
        size_t spaces = strspn(line, " ");
        text_add_bytes(html, line, spaces);
        line += spaces;

        bool is_comment = !strncmp(line, "//", 2);
        char lead = line[strspn(line, "(-")];
        if (lead >= '0' && lead <= '9') colour = number_colour;

        size_t length = strcspn(line, is_comment ? "\n" : " \n");
        add_coloured(html, is_comment ? comment_colour : colour, line, length);
        line += length;
    }
    return line;
}

static void convert_to_html(Text *listing) {
    Text html = {.failed = listing->failed};
    text_add(&html, "<pre><body bgcolor=\"#000000\">");
    for (const char *at = text_string(listing); *at;) {
        at = add_html_line(&html, at);
        if (*at) text_add_bytes(&html, at++, 1);
    }
    text_add(&html, "</pre>");

    text_free(listing);
    *listing = html;
}

HRESULT listing_finish(HRESULT result, Text *listing, bool as_html, ID3DXBuffer **buffer) {
    *buffer = NULL;
    if (SUCCEEDED(result) && as_html) convert_to_html(listing);
    if (listing->failed) result = E_OUTOFMEMORY;
    if (SUCCEEDED(result)) result = d3dx_buffer_of(text_string(listing), listing->length + 1, buffer);
    text_free(listing);
    return result;
}

HRESULT WINAPI D3DXDisassembleShader(const DWORD *code, BOOL as_html, const char *comment, ID3DXBuffer **buffer) {
    NAME_CALL("D3DXDisassembleShader");
    if (!code || !buffer) return INVALID_CALL("the shader or the pointer for the listing is null");

    Text listing = {0};
    if (comment) text_add(&listing, comment);
    return listing_finish(listing_add_shader(code, &listing), &listing, as_html, buffer);
}
