/* Parses interfaces, and matches their methods with those of classes. A variable of an interface is an object: it
 * refers to an instance of a class. lower/interfaces.c follows such references. */
#include "hlsl/parse/parser.h"

enum { MAX_ABSTRACT_METHODS = 4096, MAX_CLASSES = 4096 };

static void parse_abstract_method(HlslParser *p, const HlslType *type) {
    Attributes attributes = parse_attributes(p);
    Specifier specifier = parse_specifier(p);
    if (p->at->kind != T_NAME || p->at[1].kind != '(' || specifier.modifiers & MODIFIER_STATIC)
        hlsl_fatal(p->c, specifier.location, 3106, "an interface can have only methods, and no static ones");
    if (p->unit->abstract_methods.count == MAX_ABSTRACT_METHODS)
        hlsl_fatal(p->c, specifier.location, 3079, "interfaces may have %d methods together", MAX_ABSTRACT_METHODS);

    Function *method = parse_function_head(p, &specifier, attributes, type);
    method->is_abstract = true;
    ARENA_PUSH(&p->c->arena, p->unit->abstract_methods, method);
    if (p->at->kind == '{') hlsl_fatal(p->c, p->at->location, 3106, "the methods of an interface have no bodies");
    parser_expect(p, ';');
}

/* Grammar: interface = "interface" (name | identifier "{" (attributes specifier function)* "}") */
const HlslType *parse_interface(HlslParser *p) {
    SourceLocation location = p->at++->location;
    if (p->at->kind == T_NAME && p->at[1].kind == ':')
        hlsl_fatal(p->c, location, 3107, "interfaces cannot inherit from other types");
    if (p->at->kind != T_NAME || p->at[1].kind != '{') {
        const Symbol *symbol = parse_name(p, false)->symbol;
        if (!symbol || !symbol->type || !is_object(symbol->type, OBJECT_INTERFACE))
            hlsl_fatal(p->c, location, 3000, "this is not the name of an interface");
        return symbol->type;
    }
    if (p->depth) hlsl_fatal(p->c, location, 3000, "an interface must be global");

    Name *name = parser_qualify(p, p->at++->name);
    HlslType *type = hlsl_object_type(p->c, hlsl_object_named(p->c, "<interface>")->object, NULL);
    type->name = name;
    parser_declare(p, name, location)->type = type;
    for (parser_expect(p, '{'); !parser_accept(p, '}');)
        if (!parser_accept(p, ';')) parse_abstract_method(p, type);
    return type;
}

static bool has_signature_of(const Function *method, const Function *abstract) {
    if (!method->is_method || method->parameters.count != abstract->parameters.count ||
        !hlsl_same_type(method->result, abstract->result))
        return false;

    for (uint32_t i = 1; i < method->parameters.count; i++) {
        const Variable *a = method->parameters.items[i], *b = abstract->parameters.items[i];
        if (!hlsl_same_type(a->type, b->type) || (a->modifiers ^ b->modifiers) & (MODIFIER_IN | MODIFIER_OUT))
            return false;
    }
    return true;
}

Function *hlsl_find_implementation(HlslCompiler *c, const HlslType *type, const Function *abstract) {
    const char *own_name = strrchr(abstract->name->text, ':') + 1;
    for (; type && type->name; type = type->parent) {
        const Name *name = hlsl_intern_string(c, hlsl_format(c, "%s::%s", type->name->text, own_name));
        for (Function *method = name->functions; method; method = method->next)
            if (has_signature_of(method, abstract)) return method;
    }
    return NULL;
}

void parser_check_class(HlslParser *p, const HlslType *type, SourceLocation location) {
    const HlslType *ancestor = type;
    while (ancestor && !ancestor->interface_count) ancestor = ancestor->parent;
    if (!ancestor) return;
    if (!type->name) hlsl_fatal(p->c, location, 3108, "a class that implements an interface needs a name");
    if (p->unit->classes.count == MAX_CLASSES)
        hlsl_fatal(p->c, location, 3079, "%d classes may implement interfaces", MAX_CLASSES);

    for (uint32_t i = 0; i < p->unit->abstract_methods.count; i++) {
        const Function *abstract = p->unit->abstract_methods.items[i];
        if (hlsl_implements(type, abstract->parameters.items[0]->type) &&
            !hlsl_find_implementation(p->c, type, abstract))
            hlsl_fatal(p->c, location, 3108, "'%s': class does not implement method %s", type->name->text,
                       abstract->name->text);
    }
    ARENA_PUSH(&p->c->arena, p->unit->classes, type);
}
