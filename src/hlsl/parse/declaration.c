/* Parses the declarations of variables and functions: declarators, semantics, register bindings, packoffset,
 * initializers and parameters. */
#include "hlsl/parse/parser.h"
#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_PARAMETERS = 1024, MAX_OVERLOADS = 1024, MAX_REGISTER = 1 << 20 };

/* Returns the number after a register's letter. As in fxc, any characters after the digits are ignored. */
static uint32_t register_number(HlslParser *p, const Token *token) {
    unsigned long number = strtoul(token->name->text + 1, NULL, 10);
    bool is_word = token->name->length > 1 && !isdigit((unsigned char)token->name->text[1]);
    if (is_word || number > MAX_REGISTER)
        hlsl_fatal(p->c, token->location, 3530, "invalid register '%s'", token->name->text);
    return (uint32_t)number;
}

static bool has_suffix(const Token *token) {
    return token->name->text[1 + strspn(token->name->text + 1, "0123456789")];
}

/* Grammar: subscript = ("[" constant "]")? */
static int32_t parse_register_subscript(HlslParser *p) {
    if (!parser_accept(p, '[')) return 0;
    int32_t offset = (int32_t)parse_constant(p, "a register offset");
    parser_expect(p, ']');
    return MAX(-MAX_REGISTER, MIN(offset, MAX_REGISTER));
}

static void check_register_profile(HlslParser *p, const Token *name) {
    const char *text = name->name->text;
    bool is_stage = name->name->length == 2 && strchr("vpghdc", text[0]) && text[1] == 's';
    /* ps_1_x is not among rhw's profiles, but a source may still have bindings for it. */
    if (!is_stage && !profile_find(text) && strncmp(text, "ps_1_", 5) != 0 &&
        !(p->c->flags & HLSL_BACKWARDS_COMPATIBLE))
        hlsl_fatal(p->c, name->location, 3089, "invalid shader target '%s' in a register", text);
}

static bool at_space(const HlslParser *p) {
    const Name *name = p->at->kind == ',' ? p->at[1].name : NULL;
    return name && !strncasecmp(name->text, "space", 5) && isdigit((unsigned char)name->text[5]);
}

/* Grammar: space = ("," "space" digits)? */
static void parse_space(HlslParser *p, RegisterBinding *binding) {
    /* Direct3D 12 keeps the spaces from this one on for itself. */
    const unsigned long long first_reserved = 0xfffffff0;
    if (!(binding->has_space = at_space(p))) return;
    const Token *name = ++p->at;
    char *end;
    unsigned long long number = strtoull(p->at++->name->text + 5, &end, 10);
    if (*end || number >= first_reserved)
        hlsl_fatal(p->c, name->location, 3530, "invalid space '%s'", name->name->text);
    binding->space = (uint32_t)number;
}

/* Grammar: register = "register" "(" (profile subscript ",")? identifier subscript space ")" */
static RegisterBinding parse_register(HlslParser *p, bool is_for_buffer) {
    RegisterBinding binding = {.location = parser_expect(p, '(')->location};
    const Token *name = parser_expect(p, T_NAME);
    int32_t offset = parse_register_subscript(p);
    if (!at_space(p) && parser_accept(p, ',')) {
        check_register_profile(p, name);
        /* fxc ignores a binding whose profile has a subscript, so it gets a name that matches no profile. */
        binding.profile = offset ? "?" : name->name->text;
        name = parser_expect(p, T_NAME);
        offset = parse_register_subscript(p);
    }

    binding.set = (char)tolower(*name->name->text);
    if (!strchr("bcistuv", binding.set) || (is_for_buffer && has_suffix(name)))
        hlsl_fatal(p->c, name->location, 3530, "invalid register '%s'", name->name->text);
    /* From shader model 4 on, no variable has a b register, and fxc does not read its number. */
    if (binding.set != 'b' || is_for_buffer || !p->unit->profile || p->unit->profile->major < 4)
        binding.index = register_number(p, name) + (uint32_t)offset;

    parse_space(p, &binding);
    parser_expect(p, ')');
    return binding;
}

static void add_register_binding(HlslParser *p, Variable *variable, RegisterBinding added) {
    enum { MAX_BINDINGS = 64 };
    if (variable->register_bindings.count == MAX_BINDINGS) hlsl_fatal(p->c, added.location, 3079, "too many registers");
    for (uint32_t i = 0; i < variable->register_bindings.count; i++) {
        const RegisterBinding *old = &variable->register_bindings.items[i];
        if (old->profile == added.profile && old->set == added.set && old->index != added.index)
            hlsl_fatal(p->c, added.location, 4509, "conflicting register semantics");
    }
    ARENA_PUSH(&p->c->arena, variable->register_bindings, added);
}

/* Returns the offset in words from the start of the constant buffer.
 * Grammar: packoffset = "packoffset" "(" identifier ("." component)? ")" */
static uint32_t parse_packoffset(HlslParser *p) {
    static const char components[] = "xyzwrgba";
    parser_expect(p, '(');
    const Token *name = parser_expect(p, T_NAME);
    if (tolower(*name->name->text) != 'c' || has_suffix(name))
        hlsl_fatal(p->c, name->location, 3530, "packoffset takes a c register");
    uint32_t word = 4 * register_number(p, name);

    if (parser_accept(p, '.')) {
        name = parser_expect(p, T_NAME);
        const char *component = strchr(components, *name->name->text);
        if (!component || name->name->length != 1)
            hlsl_fatal(p->c, name->location, 3530, "packoffset takes one component");
        word += (uint32_t)(component - components) % 4;
    }
    parser_expect(p, ')');
    return word;
}

/* A buffer or a function passes a variable without a type.
 * Grammar: bindings = (":" (register | packoffset | semantic))* */
void parse_bindings(HlslParser *p, Variable *variable) {
    while (parser_accept(p, ':')) {
        if (parser_accept(p, T_REGISTER)) {
            add_register_binding(p, variable,
                                 parse_register(p, !variable->type || variable->modifiers & MODIFIER_OWN_BUFFER));
        } else if (parser_accept(p, T_PACKOFFSET)) {
            variable->has_packoffset = true;
            variable->packoffset_word = parse_packoffset(p);
        } else {
            variable->semantic = parser_expect(p, T_NAME)->name;
        }
    }
}

/* Grammar: declarator = identifier dimensions bindings */
Variable *parse_declarator(HlslParser *p, const Specifier *specifier) {
    Variable *variable = NEW(p->c, Variable, 1);
    variable->location = p->at->location;
    variable->name = parser_expect(p, T_NAME)->name;
    variable->modifiers = specifier->modifiers;
    variable->type = parse_dimensions(p, parser_apply_pack_matrix(p, specifier->type));
    if (variable->type->kind == TYPE_VOID)
        hlsl_fatal(p->c, variable->location, 3038, "'%s': variables cannot be void", variable->name->text);
    parse_bindings(p, variable);
    return variable;
}

/* Appends the list's expressions to `parts`. Inner braces have no meaning in HLSL, so nested lists are flattened.
 * Grammar: list = "{" ((list | assignment) ","?)* "}" */
void parse_initializer_list(HlslParser *p, Expressions *parts) {
    hlsl_enter_nesting(p->c, parser_expect(p, '{')->location);
    while (p->at->kind != '}') {
        if (p->at->kind == '{') {
            parse_initializer_list(p, parts);
        } else {
            Expression *part = parse_assignment(p);
            ARENA_PUSH(&p->c->arena, *parts, part);
        }
        if (!parser_accept(p, ',')) break;
    }
    parser_expect(p, '}');
    hlsl_leave_nesting(p->c);
}

/* Gives an array that is declared with [] the length that its initializer fills. */
static void set_implicit_length(HlslParser *p, Variable *variable, Expressions parts) {
    const HlslType *element = variable->type->element;
    uint64_t total = 0;
    for (uint32_t i = 0; i < parts.count; i++) total += parts.items[i]->type->components;
    if (!element->components || !total || total % element->components || total / element->components > HLSL_MAX_ARRAY)
        hlsl_fatal(p->c, variable->location, 3017, "'%s': initializer does not match type", variable->name->text);
    variable->type = hlsl_array_type(p->c, element, (uint32_t)(total / element->components), variable->location);
}

/* Tells whether a list has as many components as a type, but with a literal object for a number or the reverse. fxc
 * ignores such an initial value of a uniform. */
static bool mixes_numbers_and_objects(const HlslType *type, Expressions parts) {
    uint64_t total = 0;
    bool mixes = false;
    for (uint32_t i = 0; i < parts.count; i++) {
        const HlslType *part = parts.items[i]->type;
        if (parts.items[i]->kind == EXPRESSION_VARIABLE || is_object(part, OBJECT_NULL)) return false;
        mixes |= part->has_objects ? !type->has_objects : !type->has_numbers;
        total += part->components;
    }
    return mixes && total == type->components;
}

/* Grammar: initializer = list | assignment */
void parse_initializer(HlslParser *p, Variable *variable) {
    SourceLocation location = p->at->location;
    Expressions parts = {0};
    bool listed = p->at->kind == '{';
    Expression *value = listed ? NULL : parse_assignment(p);
    if (listed)
        parse_initializer_list(p, &parts);
    else if (value->type->kind == TYPE_ARRAY)
        ARENA_PUSH(&p->c->arena, parts, value);

    if (variable->type->kind == TYPE_ARRAY && !variable->type->length) set_implicit_length(p, variable, parts);
    if (listed && variable->storage_class == STORAGE_UNIFORM && mixes_numbers_and_objects(variable->type, parts))
        return;
    variable->initializer =
        listed ? check_construct(p, location, variable->type, parts) : check_convert(p, value, variable->type);
}

/* Parses Direct3D 10's state blocks, as in `SamplerState s { Filter = POINT; }`.
 * Grammar: state objects = states | "{" states ("," states)* "}" */
static void parse_state_objects(HlslParser *p, const HlslType *type, Expressions *parts) {
    if (p->at->kind != '{' || p->at[1].kind != '{') {
        Expression *states = parse_states(p, type);
        ARENA_PUSH(&p->c->arena, *parts, states);
        return;
    }

    p->at++;
    do {
        Expression *states = parse_states(p, type);
        ARENA_PUSH(&p->c->arena, *parts, states);
    } while (parser_accept(p, ','));
    parser_expect(p, '}');
}

static StorageClass storage_class_of(HlslParser *p, const Specifier *specifier, bool global) {
    /* The modifiers that any variable may have, and those that only a global variable may have. */
    enum {
        ANYWHERE = MODIFIERS_TYPE | MODIFIER_STATIC | MODIFIER_VOLATILE | MODIFIER_PRECISE | MODIFIERS_INTERPOLATION
    };
    enum { GLOBAL = MODIFIER_UNIFORM | MODIFIER_EXTERN | MODIFIER_SHARED | MODIFIER_GROUP_SHARED | MODIFIER_COHERENT };

    uint32_t modifiers = specifier->modifiers;
    parser_allow_modifiers(p, specifier, global ? ANYWHERE | GLOBAL : ANYWHERE,
                           global ? "a global variable" : "a local variable");
    if (modifiers & (MODIFIER_STATIC | MODIFIER_GROUP_SHARED))
        parser_allow_modifiers(p, specifier, ~(uint32_t)(MODIFIER_UNIFORM | MODIFIER_EXTERN),
                               "a static or shared variable");

    if (modifiers & MODIFIER_GROUP_SHARED) return STORAGE_GROUP_SHARED;
    return modifiers & MODIFIER_STATIC ? STORAGE_STATIC : global ? STORAGE_UNIFORM : STORAGE_LOCAL;
}

void parser_evaluate_default(HlslParser *p, Variable *variable) {
    if (!variable->initializer || !variable->type->has_numbers) return;
    uint32_t *components = NEW(p->c, uint32_t, variable->type->components);
    if (!hlsl_evaluate(p->unit, variable->initializer, true, components))
        hlsl_fatal(p->c, variable->location, 3011, "'%s': initial value must be a literal expression",
                   variable->name->text);
    variable->initial = components;
}

/* Tells whether a struct holds an object that is no texture, sampler or UAV. */
static bool holds_unbindable_object(const HlslType *type) {
    const HlslType *inner = hlsl_innermost(type);
    for (uint32_t i = 0; inner->kind == TYPE_STRUCT && inner->has_objects && i < inner->components; i++) {
        const HlslType *leaf = hlsl_leaf_type(inner, i);
        if (is_object(leaf, OBJECT_STREAM) || is_object(leaf, OBJECT_STRING)) return true;
    }
    return false;
}

static void check_global_for_profile(HlslParser *p, const Variable *variable) {
    if (p->c->flags & HLSL_BACKWARDS_COMPATIBLE) return;
    const char *name = variable->name->text, *profile = p->unit->profile->name;
    if (variable->type->base == BASE_HALF)
        hlsl_fatal(p->c, variable->location, 3650,
                   "'%s': global variables cannot use the 'half' type in %s; to treat it as a float, use /Gec", name,
                   profile);
    if (holds_unbindable_object(variable->type))
        hlsl_fatal(p->c, variable->location, 3090, "'%s': in %s, a struct cannot hold a string or a stream", name,
                   profile);

    const Expression *value = variable->initializer;
    if (value && value->kind == EXPRESSION_VARIABLE && is_object(value->type, OBJECT_SHADER))
        hlsl_fatal(p->c, variable->location, 3011, "'%s': initial value must be a literal expression", name);
}

static void check_variable_declaration(HlslParser *p, const Variable *variable) {
    const HlslType *type = variable->type;
    const char *problem = NULL;
    if (type->kind == TYPE_ARRAY && !type->length)
        problem = "implicit array missing initial value";
    else if (variable->storage_class == STORAGE_LOCAL && variable->modifiers & MODIFIER_CONST && !variable->initializer)
        problem = "missing initial value";
    else if (p->function && variable->semantic)
        problem = "semantics are not allowed on local variables";
    else if (variable->buffer && is_object(hlsl_innermost(type), OBJECT_INTERFACE))
        problem = "interfaces cannot be declared in buffers";
    else if (variable->storage_class == STORAGE_STATIC && variable->initializer &&
             is_object(hlsl_innermost(type), OBJECT_INTERFACE))
        problem = "static interfaces cannot have initializers";
    else if (variable->has_packoffset && !variable->buffer)
        problem = "packoffset is only allowed in a constant buffer";
    else if (variable->storage_class == STORAGE_STATIC && type->has_numbers && type->has_objects)
        problem = "static variables cannot have both numeric and resource components";
    else if (variable->storage_class == STORAGE_GROUP_SHARED && type->has_objects)
        problem = "groupshared variables cannot hold resources";
    else if (variable->storage_class == STORAGE_UNIFORM && is_object(hlsl_innermost(type), OBJECT_STREAM))
        problem = "a stream cannot be global";
    else if (p->function && variable->annotations.count)
        problem = "annotations are not allowed on local variables";
    if (problem) hlsl_fatal(p->c, variable->location, 3012, "'%s': %s", variable->name->text, problem);
    if (!p->function && p->unit->profile) check_global_for_profile(p, variable);
}

/* Completes a uniform that is, or may be, an array of resources: one without a length is unbounded, and a
 * ConstantBuffer<T> gets its buffer. */
static void complete_resource(HlslParser *p, Variable *variable) {
    const HlslType *type = variable->type, *inner = hlsl_innermost(type);
    bool is_buffer = variable->modifiers & MODIFIER_OWN_BUFFER;
    if (type->kind == TYPE_ARRAY && !type->length &&
        (is_buffer || (inner->object && inner->object->kind <= OBJECT_UAV))) {
        HlslType *unbounded = hlsl_array_type(p->c, type->element, 1, variable->location);
        unbounded->is_unbounded = true;
        variable->type = unbounded;
    }
    if (!is_buffer) return;

    BufferDeclaration *buffer = variable->buffer = NEW(p->c, BufferDeclaration, 1);
    *buffer = (BufferDeclaration){.name = variable->name,
                                  .location = variable->location,
                                  .is_template = true,
                                  .register_bindings = variable->register_bindings};
    ARENA_PUSH(&p->c->arena, p->unit->buffers, buffer);
}

/* Grammar: variable = declarator annotations? ("=" initializer | state objects)? */
static Variable *parse_variable(HlslParser *p, const Specifier *specifier, BufferDeclaration *buffer,
                                StorageClass storage_class) {
    Variable *variable = parse_declarator(p, specifier);
    variable->name = parser_qualify(p, variable->name);
    variable->storage_class = storage_class;
    variable->buffer = storage_class == STORAGE_UNIFORM ? buffer : NULL;
    variable->annotations = parse_annotations(p);

    if (parser_accept(p, '=')) {
        uint32_t side_effects = p->calls + p->static_uses + p->unit->stores.count;
        parse_initializer(p, variable);
        variable->has_pure_initializer = side_effects == p->calls + p->static_uses + p->unit->stores.count;
    } else if (p->at->kind == '{') {
        Expressions parts = {0};
        const HlslType *inner = hlsl_innermost(variable->type);
        parse_state_objects(p, inner, &parts);
        if (inner->object) variable->initializer = check_construct(p, variable->location, variable->type, parts);
        if (!inner->object && parts.count > 1 && parts.count != variable->type->components)
            hlsl_fatal(p->c, variable->location, 3017, "'%s': initializer does not match type", variable->name->text);
    }

    if (storage_class == STORAGE_UNIFORM) complete_resource(p, variable);
    check_variable_declaration(p, variable);
    if (storage_class == STORAGE_UNIFORM) parser_evaluate_default(p, variable);
    parser_declare(p, variable->name, variable->location)->variable = variable;
    return variable;
}

/* Parses the definition of a static member outside the struct that declares it.
 * Grammar: static member = name dimensions ("=" initializer)? ";" */
void parse_static_member(HlslParser *p, const Specifier *specifier) {
    SourceLocation location = p->at->location;
    const Name *name = parse_name(p, false);
    Variable *member = name->symbol ? name->symbol->variable : NULL;
    if (!member || member->storage_class != STORAGE_STATIC || member->initializer ||
        !hlsl_same_type(member->type, parse_dimensions(p, specifier->type)))
        hlsl_fatal(p->c, location, 3003, "'%s' is no static member of this type that lacks its value", name->text);

    if (parser_accept(p, '=')) parse_initializer(p, member);
    parser_expect(p, ';');
}

/* Grammar: variables = (variable ("," variable)*)? ";" */
void parse_variables(HlslParser *p, const Specifier *specifier, BufferDeclaration *buffer, Statement *block) {
    if ((specifier->type->kind == TYPE_STRUCT || specifier->type->name) && p->at->kind == ';') {
        if (!specifier->type->name)
            hlsl_fatal(p->c, specifier->location, 3000, "an unnamed struct must declare a variable");
        parser_allow_modifiers(p, specifier, 0, "a struct without a variable");
        p->at++;
        return;
    }

    StorageClass storage_class = storage_class_of(p, specifier, !block);
    do {
        uint32_t local_uses = p->local_uses;
        Variable *variable = parse_variable(p, specifier, buffer, storage_class);
        if (block && storage_class == STORAGE_STATIC && p->local_uses != local_uses)
            parser_initialize_on_first_run(p, variable, block);

        if (variable->buffer) ARENA_PUSH(&p->c->arena, variable->buffer->variables, variable);
        if (variable->storage_class != STORAGE_LOCAL) {
            ARENA_PUSH(&p->c->arena, p->unit->globals, variable);
            continue;
        }
        Statement *statement = parser_new_statement(p, STATEMENT_DECLARE, variable->location);
        statement->variable = variable;
        ARENA_PUSH(&p->c->arena, block->list, statement);
    } while (parser_accept(p, ','));
    parser_expect(p, ';');
}

/* Grammar: parameter = specifier declarator ("=" initializer)? */
static Variable *parse_parameter(HlslParser *p, const Function *function) {
    Specifier specifier = parse_specifier(p);
    parser_allow_modifiers(p, &specifier,
                           MODIFIERS_TYPE | MODIFIERS_INTERPOLATION | MODIFIERS_PRIMITIVE | MODIFIER_IN | MODIFIER_OUT |
                               MODIFIER_UNIFORM | MODIFIER_PRECISE | MODIFIER_COHERENT,
                           "a parameter");
    if (specifier.modifiers & MODIFIER_OUT)
        parser_allow_modifiers(p, &specifier,
                               ~(MODIFIER_UNIFORM | (specifier.modifiers & MODIFIER_IN ? 0u : MODIFIER_CONST)),
                               "an output parameter");
    else
        specifier.modifiers |= MODIFIER_IN;

    Variable *parameter = parse_declarator(p, &specifier);
    parameter->annotations = parse_annotations(p);
    parameter->is_assigned = parameter->modifiers & MODIFIER_OUT;
    parameter->is_parameter = true;

    const char *problem = NULL;
    if (parameter->type->kind == TYPE_ARRAY && !parameter->type->length) problem = "array dimensions must be explicit";
    if (parameter->has_packoffset) problem = "packoffset is only allowed in a constant buffer";
    if (!problem && parser_accept(p, '=')) {
        if (parameter->is_assigned) problem = "output parameters cannot have default values";
        if (is_object(parameter->type, OBJECT_STRING)) problem = "a string cannot have a default value";
        parse_initializer(p, parameter);
        parser_evaluate_default(p, parameter);
    } else if (function->parameters.count && ARRAY_LAST(function->parameters)->initializer) {
        problem = "missing default value for parameter";
    }
    if (function->parameters.count == MAX_PARAMETERS) problem = "too many parameters";
    if (problem) hlsl_fatal(p->c, parameter->location, 3044, "'%s': %s", parameter->name->text, problem);
    return parameter;
}

bool parser_at_function(const HlslParser *p) {
    return p->at->kind == T_NAME &&
           (p->at[1].kind == '(' || (p->at[1].kind == T_SCOPE && p->at[2].kind == T_NAME && p->at[3].kind == '('));
}

static bool same_parameters(const Function *a, const Function *b) {
    if (a->parameters.count != b->parameters.count) return false;
    for (uint32_t i = 0; i < a->parameters.count; i++)
        if (!hlsl_same_type(a->parameters.items[i]->type, b->parameters.items[i]->type)) return false;
    return true;
}

/* Adds an overload, and returns the Function that now stands for it. A definition is copied over its prototype, because
 * earlier calls already point to the prototype. */
static Function *add_function(HlslParser *p, Function *function) {
    Name *name = function->name;
    uint32_t count = 0;
    if (name->symbol) hlsl_fatal(p->c, function->location, 3003, "redefinition of '%s'", name->text);

    for (Function *old = name->functions; old; old = old->next) {
        if (++count == MAX_OVERLOADS)
            hlsl_fatal(p->c, function->location, 3079, "'%s' has too many overloads", name->text);
        if (!same_parameters(old, function)) continue;
        if (!hlsl_same_type(old->result, function->result) || (old->body && p->at->kind != ';'))
            hlsl_fatal(p->c, function->location, 3003, "redefinition of '%s'", name->text);
        if (p->at->kind == ';') return old;

        for (uint32_t i = 0; i < old->parameters.count; i++) {
            Variable *parameter = function->parameters.items[i], *declared = old->parameters.items[i];
            if ((parameter->modifiers ^ declared->modifiers) & (MODIFIER_IN | MODIFIER_OUT))
                hlsl_fatal(p->c, parameter->location, 3003, "'%s' differs from its prototype in 'in' or 'out'",
                           name->text);
            if (!parameter->initializer) parameter->initializer = declared->initializer;
        }

        function->next = old->next;
        function->attributes = old->attributes;
        return memcpy(old, function, sizeof *old);
    }

    function->next = name->functions;
    return name->functions = function;
}

/* Grammar: function = (name "::")? identifier "(" ("void" | parameter ("," parameter)*)? ")" bindings (";" | block) */
Function *parse_function_head(HlslParser *p, const Specifier *specifier, Attributes attributes, const HlslType *owner) {
    parser_allow_modifiers(p, specifier,
                           MODIFIERS_TYPE | MODIFIERS_INTERPOLATION | MODIFIER_STATIC | MODIFIER_INLINE |
                               MODIFIER_PRECISE | MODIFIER_EXPORT | MODIFIER_SHARED,
                           "a function");

    /* A method may be defined outside its struct, as Struct::name. */
    if (p->at->kind == T_NAME && p->at[1].kind == T_SCOPE) {
        const Symbol *symbol = parser_qualify(p, p->at->name)->symbol;
        owner = symbol ? symbol->type : NULL;
        if (!owner || !owner->name || owner->object)
            hlsl_fatal(p->c, p->at->location, 3000, "this is not the name of a struct");
        p->at += 2;
    }

    const Token *name = parser_expect(p, T_NAME);
    Function *function = NEW(p->c, Function, 1);
    *function =
        (Function){.name = owner ? parser_member_name(p, owner->name, name->name) : parser_qualify(p, name->name),
                   .location = name->location,
                   .result = parser_apply_pack_matrix(p, specifier->type),
                   .modifiers = specifier->modifiers,
                   .attributes = attributes,
                   .enclosing = owner ? owner->name : p->enclosing};
    function->is_method = owner && !(specifier->modifiers & MODIFIER_STATIC);

    if (function->is_method) {
        Variable *self = NEW(p->c, Variable, 1);
        *self = (Variable){.name = hlsl_intern_string(p->c, "this"),
                           .location = name->location,
                           .type = owner,
                           .modifiers = MODIFIER_IN,
                           .is_parameter = true};
        ARENA_PUSH(&p->c->arena, function->parameters, self);
    }

    parser_expect(p, '(');
    if (p->at->kind == T_VOID && p->at[1].kind == ')') p->at++;
    for (bool more = p->at->kind != ')'; more; more = parser_accept(p, ',')) {
        Variable *parameter = parse_parameter(p, function);
        ARENA_PUSH(&p->c->arena, function->parameters, parameter);
    }
    parser_expect(p, ')');

    Variable bindings = {0};
    parse_bindings(p, &bindings);
    parse_annotations(p);
    function->semantic = bindings.semantic;
    if (bindings.semantic && function->result->kind == TYPE_VOID)
        hlsl_fatal(p->c, name->location, 3076, "'%s': void function cannot have a semantic", name->name->text);
    if (bindings.has_packoffset)
        hlsl_fatal(p->c, name->location, 3530, "packoffset is only allowed in a constant buffer");

    return add_function(p, function);
}

void parse_function_body(HlslParser *p, Function *function) {
    const Name *outer = p->enclosing;
    p->enclosing = function->enclosing;
    p->function = function;

    parser_open_scope(p);
    for (uint32_t i = 0; i < function->parameters.count; i++) {
        Variable *parameter = function->parameters.items[i];
        parser_declare(p, parameter->name, parameter->location)->variable = parameter;
    }

    /* Direct3D 9 let a local variable hide a parameter, so there the body has a scope of its own. */
    Statement *body = parse_block(p, p->c->flags & HLSL_BACKWARDS_COMPATIBLE);
    parser_close_scope(p);

    /* A return at the very end needs no early exit, so it is not counted. */
    function->exit_count -= body->list.count && ARRAY_LAST(body->list)->kind == STATEMENT_RETURN;
    if (function->result->kind != TYPE_VOID && !(body->exits & EXIT_RETURN))
        hlsl_fatal(p->c, function->location, 3080, "'%s': function must return a value", function->name->text);
    /* A method that assigns to its object has `this` copied back, like an inout parameter. */
    if (function->is_method && function->parameters.items[0]->is_assigned)
        function->parameters.items[0]->modifiers |= MODIFIER_OUT;

    function->body = body;
    if (p->c->source->functions)
        text_add_bytes(p->c->source->functions, function->name->text, function->name->length + 1);
    p->function = NULL;
    p->enclosing = outer;
}
