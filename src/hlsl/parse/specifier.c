/* Parses declaration specifiers and what else makes up a type: modifiers, type names, template arguments, structs,
 * array dimensions and typedefs. */
#include "hlsl/parse/parser.h"

static const struct {
    const char *name;
    uint32_t modifier;
    bool reserved; /* A word that is not reserved is a modifier only before a type, and may also name a variable. */
} modifiers[] = {
    {"const", MODIFIER_CONST, true},
    {"row_major", MODIFIER_ROW_MAJOR, true},
    {"column_major", MODIFIER_COLUMN_MAJOR, true},
    {"unorm", MODIFIER_UNORM, true},
    {"snorm", MODIFIER_SNORM, true},
    {"static", MODIFIER_STATIC, true},
    {"uniform", MODIFIER_UNIFORM, true},
    {"extern", MODIFIER_EXTERN, true},
    {"shared", MODIFIER_SHARED, true},
    {"groupshared", MODIFIER_GROUP_SHARED, true},
    {"volatile", MODIFIER_VOLATILE, true},
    {"precise", MODIFIER_PRECISE, false},
    {"inline", MODIFIER_INLINE, true},
    {"in", MODIFIER_IN, true},
    {"out", MODIFIER_OUT, true},
    {"inout", MODIFIER_IN | MODIFIER_OUT, true},
    {"globallycoherent", MODIFIER_COHERENT, false},
    {"linear", MODIFIER_LINEAR, false},
    {"centroid", MODIFIER_CENTROID, false},
    {"nointerpolation", MODIFIER_FLAT, true},
    {"noperspective", MODIFIER_NO_PERSPECTIVE, false},
    {"sample", MODIFIER_SAMPLE, false},
    {"point", MODIFIER_POINT, false},
    {"line", MODIFIER_LINE, false},
    {"triangle", MODIFIER_TRIANGLE, false},
    {"lineadj", MODIFIER_LINE_ADJACENT, false},
    {"triangleadj", MODIFIER_TRIANGLE_ADJACENT, false},
    {"export", MODIFIER_EXPORT, false},
};

void parser_add_modifiers(HlslCompiler *c) {
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        Name *name = hlsl_intern_string(c, modifiers[i].name);
        name->modifier = modifiers[i].modifier;
        if (modifiers[i].reserved) name->keyword = T_MODIFIER;
    }
}

void parser_allow_modifiers(HlslParser *p, const Specifier *specifier, uint32_t allowed, const char *what) {
    uint32_t refused = specifier->modifiers & ~allowed;
    for (size_t i = 0; refused && i < COUNT_OF(modifiers); i++)
        if (refused & modifiers[i].modifier)
            hlsl_fatal(p->c, specifier->location, 3006, "%s cannot be declared '%s'", what, modifiers[i].name);
}

static bool at_modifier(const HlslParser *p) {
    if (p->at->kind != T_NAME) return p->at->kind == T_MODIFIER;
    const Name *name = p->at->name;
    return name->modifier && !(name->symbol && name->symbol->type) &&
           (p->at[1].kind == T_NAME || p->at[1].kind >= T_FIRST_KEYWORD);
}

/* Parses a type's name, and returns the type. Returns null, with no token consumed, if no type is named here. */
static const HlslType *parse_type_name(HlslParser *p) {
    const Token *start = p->at;
    if (start->kind != T_NAME && (start->kind != T_SCOPE || start[1].kind != T_NAME)) return NULL;

    Name *name = parse_name(p, false);
    if (!name->symbol) parser_look_up_built_in(p, name);
    const HlslType *type = name->symbol                            ? name->symbol->type
                           : name->functions && p->at->kind == '(' ? NULL
                                                                   : name->built_in_type;
    if (!type) p->at = start;
    return type;
}

static bool at_constant_buffer(const HlslParser *p) {
    return p->at->kind == T_NAME && p->at[1].kind == '<' && !p->at->name->symbol &&
           !strcmp(p->at->name->text, "ConstantBuffer");
}

bool parser_at_type(HlslParser *p) {
    const Token *start = p->at;
    unsigned kind = start->kind;
    bool found = kind == T_STRUCT || kind == T_CLASS || kind == T_INTERFACE || kind == T_VOID || kind == T_UNSIGNED ||
                 at_modifier(p) || at_constant_buffer(p) || parse_type_name(p);
    p->at = start;
    return found;
}

/* Consumes the > that ends a list of template arguments. A >> ends two lists: the first call turns it into a >, which
 * the second call consumes. */
static void expect_closing_angle(HlslParser *p) {
    if (p->at->kind == T_SHR)
        ((Token *)p->at)->kind = '>';
    else
        parser_expect(p, '>');
}

static uint32_t parse_template_number(HlslParser *p, uint32_t least, uint32_t most) {
    SourceLocation location = parser_expect(p, ',')[1].location;
    bool outer = p->in_angles;
    p->in_angles = true;
    uint32_t number = parse_constant(p, "a template argument");
    p->in_angles = outer;

    if (number < least || number > most)
        hlsl_fatal(p->c, location, 3052, "this must be between %u and %u", least, most);
    return number;
}

/* Grammar: shape = "<" specifier "," constant ("," constant)? ">" */
static const HlslType *parse_shape_arguments(HlslParser *p, TypeKind kind) {
    Specifier element = parse_specifier(p);
    if (element.type->kind != TYPE_SCALAR)
        hlsl_fatal(p->c, element.location, 3122, "the element type must be a scalar");
    uint32_t rows = kind == TYPE_MATRIX ? parse_template_number(p, 1, 4) : 1, columns = parse_template_number(p, 1, 4);
    expect_closing_angle(p);
    return hlsl_with_modifiers(p->c, hlsl_numeric_type(p->c, kind, element.type->base, rows, columns),
                               element.type->modifiers);
}

/* Checks the T of an object such as Texture2D<T>. A texel is up to four words of one base type. */
static void check_element(HlslParser *p, const ObjectClass *object, const Specifier *element) {
    const HlslType *type = element->type;
    bool fits = type->has_numbers && !type->has_objects;
    if (fits && object->dimension <= IR_TYPED_BUFFER) {
        const uint8_t *bases = hlsl_base_types(p->c, type);
        fits = type->components <= (*bases == BASE_DOUBLE ? 2 : 4) && !memcmp(bases, bases + 1, type->components - 1) &&
               type->kind != TYPE_ARRAY;
    }
    if (!fits)
        hlsl_fatal(p->c, element->location, 3037, "%s cannot hold '%s'", object->name, hlsl_type_name(p->c, type));
}

/* Grammar: contents = "<" specifier ("," constant)? ">" */
static const HlslType *parse_object_arguments(HlslParser *p, const ObjectClass *object) {
    enum { MAX_SAMPLES = 128 };
    Specifier element = parse_specifier(p);
    parser_allow_modifiers(p, &element, MODIFIERS_TYPE, "an element type");
    element.type = parse_dimensions(p, parser_apply_pack_matrix(p, element.type));
    check_element(p, object, &element);

    HlslType *type = hlsl_object_type(p->c, object, element.type);
    if (object->kind == OBJECT_PATCH) {
        type = hlsl_array_type(p->c, element.type, parse_template_number(p, 1, HLSL_MAX_ARRAY), element.location);
        type->object = object;
    } else if (p->at->kind == ',' && is_multisampled(object->dimension)) {
        type->length = parse_template_number(p, 0, MAX_SAMPLES);
    }
    expect_closing_angle(p);
    return type;
}

/* Grammar: named type = name (shape | contents)? */
static const HlslType *parse_named_type(HlslParser *p) {
    const Token *name = p->at;
    const HlslType *type = parse_type_name(p);
    if (!type && name->kind == T_NAME)
        hlsl_fatal(p->c, name->location, 3000, "unrecognized identifier '%s'", name->name->text);
    if (!type) parser_fatal_unexpected(p);

    if (name->kind != T_NAME || type != name->name->built_in_type) return type;
    if ((!strcmp(name->name->text, "vector") || !strcmp(name->name->text, "matrix")) && parser_accept(p, '<'))
        return parse_shape_arguments(p, type->kind);

    const ObjectClass *object = type->object;
    if (!object) return type;
    bool needs_arguments = object->kind == OBJECT_STREAM || object->kind == OBJECT_PATCH ||
                           object->dimension == IR_STRUCTURED_BUFFER || is_multisampled(object->dimension) ||
                           (object->kind == OBJECT_UAV && type->element);
    if (needs_arguments) parser_expect(p, '<');
    return needs_arguments || (type->element && parser_accept(p, '<')) ? parse_object_arguments(p, object) : type;
}

typedef struct {
    ARRAY_OF(StructField) fields;
    /* The first token of each method. Methods are parsed once the struct's type is complete. */
    ARRAY_OF(const Token *) methods;
    ARRAY_OF(const HlslType *) interfaces;
    uint32_t first_own; /* The index of the first field that is not inherited. */
    const Name *name;
} StructBody;

static void skip_method(HlslParser *p) {
    while (p->at->kind != '{' && p->at->kind != ';' && p->at->kind != T_END) {
        if (p->at->kind == '(')
            parser_skip_brackets(p);
        else
            p->at++;
    }
    if (!parser_accept(p, ';')) parser_skip_brackets(p);
}

/* Tells a method from a field by looking ahead for a parenthesis. The type cannot be parsed yet, since a method may
 * return the struct that is still being declared. */
static bool at_method(const HlslParser *p) {
    const Token *token = p->at;
    while (token->kind != T_END && (token->kind >= T_NAME || !strchr("(:;{[=", token->kind))) token++;
    return token->kind == '(' || p->at->kind == '[';
}

/* Grammar: member = specifier declarator ("," declarator)* ";" | function */
static void parse_member(HlslParser *p, StructBody *members) {
    enum { MAX_FIELDS = 4096 };
    if (at_method(p)) {
        ARENA_PUSH(&p->c->arena, members->methods, p->at);
        skip_method(p);
        return;
    }

    Specifier specifier = parse_specifier(p);
    const Name *outer = p->enclosing;
    if (specifier.modifiers & MODIFIER_STATIC) {
        if (!members->name || p->depth)
            hlsl_fatal(p->c, specifier.location, 3006, "only a named, global struct may have static members");
        p->enclosing = members->name;
        parse_variables(p, &specifier, NULL, NULL);
        p->enclosing = outer;
        return;
    }

    parser_allow_modifiers(p, &specifier, MODIFIERS_TYPE | MODIFIERS_INTERPOLATION | MODIFIER_PRECISE,
                           "a struct member");
    do {
        /* An array dimension may name one of the struct's static members. */
        p->enclosing = members->name ? members->name : outer;
        const Variable *field = parse_declarator(p, &specifier);
        p->enclosing = outer;

        if (field->type->kind == TYPE_ARRAY && !field->type->length)
            hlsl_fatal(p->c, field->location, 3072, "'%s': array dimensions of a member must be explicit",
                       field->name->text);
        if (is_object(hlsl_innermost(field->type), OBJECT_INTERFACE))
            hlsl_fatal(p->c, field->location, 3110, "'%s': interfaces cannot be members", field->name->text);
        if (field->has_packoffset) hlsl_fatal(p->c, field->location, 3530, "packoffset is not allowed on a member");
        if (members->fields.count == MAX_FIELDS)
            hlsl_fatal(p->c, field->location, 3079, "a struct may have %d members", MAX_FIELDS);
        for (uint32_t i = members->first_own; i < members->fields.count; i++)
            if (members->fields.items[i].name == field->name)
                hlsl_fatal(p->c, field->location, 3003, "redefinition of '%s'", field->name->text);

        ARENA_PUSH(&p->c->arena, members->fields,
                   (StructField){field->name, field->semantic, field->type, field->modifiers, 0, field->location});
    } while (parser_accept(p, ','));
    parser_expect(p, ';');
}

/* Parses the declarations of all methods before any body, so that a method can call one that is declared after it. */
static void parse_methods(HlslParser *p, const HlslType *owner, const StructBody *members) {
    const Token *end = p->at;
    Function **functions = NEW(p->c, Function *, members->methods.count);
    const Token **bodies = NEW(p->c, const Token *, members->methods.count);
    for (uint32_t i = 0; i < members->methods.count; i++) {
        p->at = members->methods.items[i];
        if (!owner->name || p->depth)
            hlsl_fatal(p->c, p->at->location, 3000, "only a named, global struct may have methods");
        Attributes attributes = parse_attributes(p);
        Specifier specifier = parse_specifier(p);
        functions[i] = parse_function_head(p, &specifier, attributes, owner);
        bodies[i] = p->at;
    }

    for (uint32_t i = 0; i < members->methods.count; i++) {
        p->at = bodies[i];
        if (p->at->kind != ';') parse_function_body(p, functions[i]);
    }
    p->at = end;
}

/* Returns the base class, or null, and adds the interfaces to the struct's body.
 * Grammar: bases = (":" name ("," name)*)? */
static const HlslType *parse_bases(HlslParser *p, StructBody *members) {
    enum { MAX_INTERFACES = 64 };
    const HlslType *parent = NULL;
    for (bool more = parser_accept(p, ':'); more; more = parser_accept(p, ',')) {
        SourceLocation location = p->at->location;
        const HlslType *base = parse_named_type(p);
        if (members->interfaces.count == MAX_INTERFACES)
            hlsl_fatal(p->c, location, 3079, "a class may name %d interfaces", MAX_INTERFACES);
        if (is_object(base, OBJECT_INTERFACE))
            ARENA_PUSH(&p->c->arena, members->interfaces, base);
        else if (base->kind != TYPE_STRUCT || parent)
            hlsl_fatal(p->c, location, 3093, "a struct's bases must be interfaces and at most one struct");
        else
            parent = base;
    }
    return parent;
}

/* Grammar: struct = ("struct" | "class") (name | identifier? bases "{" member* "}") */
static const HlslType *parse_struct(HlslParser *p) {
    SourceLocation location = p->at++->location;
    if (p->at->kind == T_NAME && p->at[1].kind != '{' && p->at[1].kind != ':') {
        const HlslType *type = parse_type_name(p);
        if (!type || type->kind != TYPE_STRUCT || type->alias)
            hlsl_fatal(p->c, p->at->location, 3000, "this is not the name of a struct");
        return type;
    }

    Name *name = p->at->kind == T_NAME ? parser_qualify(p, p->at++->name) : NULL;
    StructBody members = {.name = name};
    const HlslType *parent = parse_bases(p, &members);
    members.first_own = parent ? parent->field_count : 0;
    for (uint32_t i = 0; i < members.first_own; i++) ARENA_PUSH(&p->c->arena, members.fields, parent->fields[i]);

    parser_expect(p, '{');
    while (!parser_accept(p, '}'))
        if (!parser_accept(p, ';')) parse_member(p, &members);

    HlslType *type = hlsl_struct_type(p->c, name, members.fields.items, members.fields.count, location);
    type->parent = parent;
    type->interfaces = members.interfaces.items;
    type->interface_count = members.interfaces.count;
    /* Reflection walks from a class to its base, so a chain of bases counts as nesting. */
    if (parent && (type->depth = MAX(type->depth, parent->depth + 1)) > HLSL_MAX_NESTING)
        hlsl_fatal(p->c, location, 3079, "types nest more than %d deep", HLSL_MAX_NESTING);
    if (name) parser_declare(p, name, location)->type = type;
    parse_methods(p, type, &members);
    parser_check_class(p, type, location);
    return type;
}

/* Grammar: type = "void" | "unsigned" named type | struct | named type */
static const HlslType *parse_type(HlslParser *p) {
    SourceLocation location = p->at->location;
    if (parser_accept(p, T_VOID)) return hlsl_void_type(p->c);
    if (p->at->kind == T_STRUCT || p->at->kind == T_CLASS) return parse_struct(p);
    if (p->at->kind == T_INTERFACE) return parse_interface(p);

    if (!parser_accept(p, T_UNSIGNED)) return parse_named_type(p);
    const HlslType *type = parse_named_type(p);
    if (type->base != BASE_INT) hlsl_fatal(p->c, location, 3085, "unsigned cannot be used with this type");
    return hlsl_with_base(p->c, type, BASE_UINT);
}

static void parse_modifiers(HlslParser *p, Specifier *specifier, bool after_type) {
    for (; after_type ? p->at->kind == T_MODIFIER : at_modifier(p); p->at++) {
        uint32_t modifier = p->at->name->modifier;
        if (specifier->modifiers & modifier & (MODIFIER_IN | MODIFIER_OUT | MODIFIERS_PACKING | MODIFIER_CONST))
            hlsl_fatal(p->c, p->at->location, 3048, "duplicate usages specified");
        specifier->modifiers |= modifier;
    }
}

/* Returns the struct in ConstantBuffer<T>. A global variable that is declared so is a buffer of its own.
 * Grammar: constant buffer = "ConstantBuffer" "<" specifier ">" */
static const HlslType *parse_constant_buffer(HlslParser *p, Specifier *specifier) {
    p->at += 2;
    const HlslType *type = parse_specifier(p).type;
    if (type->kind != TYPE_STRUCT || type->has_objects)
        hlsl_fatal(p->c, specifier->location, 3037, "a ConstantBuffer holds a struct of numbers");
    expect_closing_angle(p);
    specifier->modifiers |= MODIFIER_OWN_BUFFER | MODIFIER_CONST;
    return type;
}

/* Grammar: specifier = modifier* (type | constant buffer) modifier* */
Specifier parse_specifier(HlslParser *p) {
    Specifier specifier = {.location = p->at->location};
    hlsl_enter_nesting(p->c, specifier.location);
    parse_modifiers(p, &specifier, false);
    const HlslType *type = at_constant_buffer(p) ? parse_constant_buffer(p, &specifier) : parse_type(p),
                   *inner = hlsl_innermost(type);
    parse_modifiers(p, &specifier, true);
    hlsl_leave_nesting(p->c);

    uint32_t own = specifier.modifiers & MODIFIERS_TYPE, all = own | inner->modifiers;
    if (own & MODIFIERS_PACKING && type->kind != TYPE_MATRIX)
        hlsl_fatal(p->c, specifier.location, 3077, "non-matrix types cannot be declared 'row_major' or 'column_major'");
    if ((all & MODIFIERS_PACKING) == MODIFIERS_PACKING)
        hlsl_fatal(p->c, specifier.location, 3048, "matrix types cannot be both column_major and row_major");
    if (own & (MODIFIER_UNORM | MODIFIER_SNORM) &&
        (!is_floating(inner->base) || (all & MODIFIER_UNORM && all & MODIFIER_SNORM)))
        hlsl_fatal(p->c, specifier.location, 3085, "only a float type can be unorm or snorm, and not both");
    if (specifier.modifiers & MODIFIER_FLAT && specifier.modifiers & MODIFIERS_INTERPOLATION & ~MODIFIER_FLAT)
        hlsl_fatal(p->c, specifier.location, 3048, "nointerpolation cannot be used with other interpolation modes");

    specifier.type = hlsl_with_modifiers(p->c, type, own & ~MODIFIER_CONST);
    /* `const` belongs to the declared variable and not to its type, even when it comes from a typedef. */
    specifier.modifiers |= inner->modifiers & MODIFIER_CONST;
    if (is_object(type, OBJECT_PATCH)) specifier.modifiers |= MODIFIER_CONST;
    p->unit->has_precise |= specifier.modifiers & MODIFIER_PRECISE;
    return specifier;
}

const HlslType *parser_apply_pack_matrix(HlslParser *p, const HlslType *type) {
    MatrixPacking packing = p->at[-1].packing;
    if (type->kind != TYPE_MATRIX || type->modifiers & MODIFIERS_PACKING || packing == PACKING_UNSET) return type;
    return hlsl_with_modifiers(p->c, type, packing == PACKING_ROWS ? MODIFIER_ROW_MAJOR : MODIFIER_COLUMN_MAJOR);
}

/* Grammar: dimensions = ("[" constant? "]")* */
const HlslType *parse_dimensions(HlslParser *p, const HlslType *element) {
    SourceLocation location = p->at->location;
    if (!parser_accept(p, '[')) return element;

    /* Empty brackets leave the length 0, for the initializer to give. */
    uint32_t length = 0;
    if (p->at->kind != ']') {
        length = parse_constant(p, "an array dimension");
        if (length < 1 || length > HLSL_MAX_ARRAY)
            hlsl_fatal(p->c, location, 3059, "array dimension must be between 1 and %d", HLSL_MAX_ARRAY);
    }
    parser_expect(p, ']');

    hlsl_enter_nesting(p->c, location);
    element = parse_dimensions(p, element);
    hlsl_leave_nesting(p->c);

    if (element->kind == TYPE_VOID) hlsl_fatal(p->c, location, 3038, "an array cannot be of void");
    if (element->kind == TYPE_ARRAY && !element->length)
        hlsl_fatal(p->c, location, 3073, "secondary array dimensions must be explicit");
    return hlsl_array_type(p->c, element, length, location);
}

/* Grammar: typedef = "typedef" specifier identifier dimensions ("," identifier dimensions)* ";" */
void parse_typedef(HlslParser *p) {
    p->at++;
    Specifier specifier = parse_specifier(p);
    parser_allow_modifiers(p, &specifier, MODIFIERS_TYPE | MODIFIER_PRECISE, "a typedef");

    do {
        const Token *name = parser_expect(p, T_NAME);
        const HlslType *type = parse_dimensions(p, parser_apply_pack_matrix(p, specifier.type));
        if (type->kind == TYPE_ARRAY && !type->length)
            hlsl_fatal(p->c, name->location, 3072, "'%s': array dimensions of a type must be explicit",
                       name->name->text);
        type = hlsl_with_modifiers(p->c, type, specifier.modifiers & MODIFIER_CONST);
        parser_declare(p, parser_qualify(p, name->name), name->location)->type =
            hlsl_with_alias(p->c, type, name->name);
    } while (parser_accept(p, ','));
    parser_expect(p, ';');
}
