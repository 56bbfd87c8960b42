/* The parser, and the type checker that it calls as it goes: HLSL cannot be parsed without knowing which names are
 * types, nor its types be known without evaluating constants. */
#pragma once
#include "hlsl/tree.h"

/* clang-format off */
#define HLSL_KEYWORDS(X) \
    X(ASM, "asm") X(BREAK, "break") X(CASE, "case") X(CBUFFER, "cbuffer") X(CLASS, "class") X(COMPILE, "compile") \
    X(CONTINUE, "continue") X(DEFAULT, "default") X(DISCARD, "discard") X(DO, "do") X(ELSE, "else") \
    X(FALSE, "false") X(FOR, "for") X(FXGROUP, "fxgroup") X(IF, "if") X(INTERFACE, "interface") \
    X(NAMESPACE, "namespace") X(NULL, "NULL") X(PACKOFFSET, "packoffset") X(REGISTER, "register") \
    X(RETURN, "return") X(SAMPLER_STATE, "sampler_state") X(STRUCT, "struct") X(SWITCH, "switch") \
    X(TBUFFER, "tbuffer") X(TRUE, "true") X(TYPEDEF, "typedef") X(UNSIGNED, "unsigned") X(VOID, "void") \
    X(WHILE, "while")

enum {
    T_MODIFIER = T_FIRST_KEYWORD,
#define X(name, spelling) T_##name,
    HLSL_KEYWORDS(X)
#undef X
};
/* clang-format on */

/* A variable or a type. Functions are apart, so that a variable may have the name of a function that is called. */
typedef struct Symbol {
    Name *name;
    struct Symbol *shadowed, *previous;
    uint32_t depth;
    Variable *variable;
    const Type *type;
    bool from_loop; /* The variable of a `for` lives on after it, but another may take its name. */
} Symbol;

typedef struct {
    Compiler *c;
    Unit *unit;
    const Token *at;
    Symbol *symbols; /* The newest. */
    uint32_t depth;
    const Name *space; /* The namespace or struct whose members are being read. */
    Function *function;
    uint32_t loops, breakables;
    uint32_t calls, local_uses, static_uses; /* Counts that tell what an expression depends on. */
    bool in_loop_start;
    bool in_angles; /* A > ends the expression. */
} Parser;

/* What stands before the names of a declaration. */
typedef struct {
    const Type *type;
    uint32_t modifiers;
    Place place;
} Specifier;

/* Reads the whole source into the unit. The parser is then at the outermost scope, for the states of an effect. */
void hlsl_parse(Parser *p, Unit *unit);

static inline bool parser_accept(Parser *p, unsigned kind) {
    if (p->at->kind != kind) return false;
    p->at++;
    return true;
}
const Token *parser_expect(Parser *p, unsigned kind);
_Noreturn void parser_unexpected(Parser *p);
/* In any letter case. */
bool parser_is_word(const Token *token, const char *word);

void parser_open_scope(Parser *p);
void parser_close_scope(Parser *p);
Symbol *parser_declare(Parser *p, Name *name, Place place);
/* The name as it is known outside the namespace being read. */
Name *parser_qualify(Parser *p, Name *name);
Name *parser_member_name(Parser *p, const Name *space, const Name *name);
/* name = "::"? identifier ("::" identifier)*. Gives the nearest that is declared, as a function or otherwise. */
Name *parse_name(Parser *p, bool function);
void parser_look_up_built_in(Parser *p, Name *name);

void parser_add_modifiers(Compiler *c);
bool parser_at_type(Parser *p);
Specifier parse_specifier(Parser *p);
const Type *parse_dimensions(Parser *p, const Type *element);
/* Gives a matrix the packing that #pragma pack_matrix asks for here, if it has none. */
const Type *parser_pack(Parser *p, const Type *type);
void parser_allow_modifiers(Parser *p, const Specifier *specifier, uint32_t allowed, const char *what);
void parse_typedef(Parser *p);

/* These follow a specifier. The first adds what must run to `block`, unless the variables are global. */
void parse_variables(Parser *p, const Specifier *specifier, Buffer *buffer, Statement *block);
void parse_static_member(Parser *p, const Specifier *specifier);
bool parser_at_function(const Parser *p);
Function *parse_function_head(Parser *p, const Specifier *specifier, Attributes attributes, const Type *owner);
void parse_function_body(Parser *p, Function *function);
Variable *parse_declarator(Parser *p, const Specifier *specifier);
void parse_list(Parser *p, Expressions *parts);
void parse_initializer(Parser *p, Variable *variable);
void parser_evaluate_default(Parser *p, Variable *variable);
void parse_bindings(Parser *p, Variable *variable);

Attributes parse_attributes(Parser *p);
Statement *parser_statement(Parser *p, StatementKind kind, Place place);
/* For a static variable whose initializer needs its function's variables. */
void parser_initialize_on_arrival(Parser *p, Variable *variable, Statement *block);
Statement *parse_block(Parser *p, bool has_scope);

Expression *parse_expression(Parser *p);
Expression *parse_assignment(Parser *p);
Expressions parse_arguments(Parser *p);
/* A constant expression, converted to a scalar of `base`. */
uint32_t parser_constant(Parser *p, Expression *expression, Base base, const char *what);
uint32_t parse_constant(Parser *p, const char *what);

Variables parse_annotations(Parser *p);
void parser_require_global(Parser *p);
Expression *parse_states(Parser *p, const Type *type);
Expression *parse_shader(Parser *p);
/* False if no technique or group starts here. */
bool parse_technique(Parser *p);
void parser_skip_brackets(Parser *p);

/* The checker. Each function builds an expression from checked operands, or refuses. */
Expression *check_node(Parser *p, ExpressionKind kind, Place place, const Type *type, Expression *const *operands,
                       uint32_t count);
Expression *check_literal(Parser *p, Place place, Base base, uint32_t bits);
Expression *check_variable(Parser *p, Place place, Variable *variable);
bool check_converts(Compiler *c, const Type *from, const Type *to);
void check_conversion(Parser *p, Place place, const Type *from, const Type *to);
Expression *check_convert(Parser *p, Expression *value, const Type *type);
Expression *check_cast(Parser *p, Place place, Expression *value, const Type *type);
Expression *check_construct(Parser *p, Place place, const Type *type, Expressions parts);
Expression *check_condition(Parser *p, Expression *value);
const Type *check_numeric(Parser *p, const Expression *value);
const Type *check_common_shape(Parser *p, Place place, const Type *a, const Type *b);
Base check_common_base(Expression *const *operands, uint32_t count);
Expression *check_unary(Parser *p, const Token *op, Expression *value);
Expression *check_binary(Parser *p, Place place, unsigned op, Expression *left, Expression *right);
Expression *check_conditional(Parser *p, Place place, Expression *test, Expression *yes, Expression *no);
bool check_is_writable(const Parser *p, const Expression *target);
/* Refuses what cannot be assigned to, and notes the store. Gives what is to stand in the target's place. */
Expression *check_target(Parser *p, Expression *target);
Expression *check_assign(Parser *p, Place place, unsigned op, Expression *target, Expression *value);
const Field *check_find_field(const Type *type, const Name *name);
Expression *check_member(Parser *p, Expression *whole, const Token *name);
Expression *check_index(Parser *p, Place place, Expression *whole, Expression *index);
Expression *check_call(Parser *p, Place place, Name *name, Expressions arguments);
/* The overloads of a method of a struct or of its bases, or null. */
Function *check_find_method(Parser *p, const Type *type, const Name *name);
Expression *check_method(Parser *p, Expression *object, const Token *name, Expressions arguments);
/* For a method, the object is the first argument. */
Expression *check_intrinsic(Parser *p, Place place, const Intrinsic *first, bool is_method, Expressions arguments);
