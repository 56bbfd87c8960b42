/* The standard templates of the .x format. They are parsed once, when they are first needed. */
#include "d3dx9/xfile/xfile.h"
#include <rmxftmpl.h>

static _Atomic(XDocument *) standard;

static XDocument *parse_standard_templates(void) {
    static const char *const files[] = {(const char *)D3DRM_XTEMPLATES, XSKINEXP_TEMPLATES, XEXTENSIONS_TEMPLATES};
    XDocument *document = xfile_new_document();
    for (size_t i = 0; document && i < COUNT_OF(files); i++) {
        if (SUCCEEDED(xfile_parse(document, files[i], strlen(files[i]), NULL, false))) continue;
        CALL(&document->iface, Release);
        document = NULL;
    }
    return document;
}

const XTemplates *xfile_standard_templates(void) {
    XDocument *known = standard;
    if (known) return &known->templates;

    XDocument *parsed = parse_standard_templates();
    if (!parsed) return NULL;
    if (atomic_compare_exchange_strong(&standard, &known, parsed)) return &parsed->templates;
    CALL(&parsed->iface, Release); /* Another thread was first. */
    return &known->templates;
}

__attribute__((destructor)) static void free_standard_templates(void) {
    XDocument *document = atomic_exchange(&standard, NULL);
    if (document) CALL(&document->iface, Release);
}
