/* A recursive-descent parser, and the type checker that it calls as it goes. They form one phase because HLSL cannot be
 * parsed without knowing which names are types, and array sizes need constant expressions to be evaluated.
 *
 * Functions named parse_* consume tokens, and those named check_* build typed expressions. Any of them may end the
 * compilation with an error: see compiler.h. In the "Grammar:" comments, ? means optional, * and + mean repetition, and
 * | parts alternatives. */
#pragma once
#include "hlsl/ast.h"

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

/* A declared variable or type. Functions are kept apart, in Name, so that a local variable does not hide a function. */
typedef struct Symbol {
    Name *name;
    struct Symbol *shadowed; /* What the name meant in the enclosing scope. */
    struct Symbol *previous; /* The symbol that was declared just before this one, under any name. */
    uint32_t depth;          /* The depth of its scope. The global scope has depth 0. */
    Variable *variable;
    const HlslType *type;
    bool from_loop; /* Declared in the head of a `for`. It stays visible after the loop, but may be declared again. */
} Symbol;

typedef struct {
    HlslCompiler *c;
    TranslationUnit *unit;
    const Token *at;            /* The next token. */
    Symbol *symbols;            /* The newest symbol of the open scopes. */
    uint32_t depth;             /* How many scopes are open. */
    const Name *enclosing;      /* The namespace or struct whose members are being parsed, or null. */
    Function *function;         /* The function whose body is being parsed, or null. */
    uint32_t loops, breakables; /* How many loops, and how many loops and switches, enclose the current statement. */
    /* Running counts. Comparing them before and after an expression shows what the expression depends on. */
    uint32_t calls, local_uses, static_uses;
    bool in_loop_start; /* The initializer of a `for` is being parsed. */
    bool in_state;      /* The value of an effect's state is being checked. */
    bool in_angles;     /* Inside angle brackets, where a > ends the expression and is no operator. */
} HlslParser;

/* The declaration specifiers: the modifiers and the type that come before the declarators. */
typedef struct {
    const HlslType *type;
    uint32_t modifiers;
    SourceLocation location;
} Specifier;

/* Preprocesses and parses the whole source into the unit. The parser stays usable at global scope, because an effect's
 * state values are parsed later. */
void hlsl_parse(HlslParser *p, TranslationUnit *unit);

/* parser.c: tokens and scopes. parser_accept consumes the next token if it is of that kind, and parser_expect also
 * makes any other token an error. */
static inline bool parser_accept(HlslParser *p, unsigned kind) {
    if (p->at->kind != kind) return false;
    p->at++;
    return true;
}
const Token *parser_expect(HlslParser *p, unsigned kind);
_Noreturn void parser_fatal_unexpected(HlslParser *p);
/* Tells whether the token is that word, in any letter case. */
bool parser_is_word(const Token *token, const char *word);

void parser_open_scope(HlslParser *p);
void parser_close_scope(HlslParser *p);
Symbol *parser_declare(HlslParser *p, Name *name, SourceLocation location);
/* At global scope, prefixes the name with the enclosing namespace or struct: Outer::name. */
Name *parser_qualify(HlslParser *p, Name *name);
Name *parser_member_name(HlslParser *p, const Name *enclosing, const Name *name);
/* Parses a name that may be qualified, and looks it up from the innermost namespace outwards: among the functions if
 * `function` is set, and otherwise among variables and types. */
Name *parse_name(HlslParser *p, bool function);
void parser_look_up_built_in(HlslParser *p, Name *name);

/* recovery.c. Calls `parse` for one statement or global declaration. If that reports an error, this skips the construct
 * and returns false. */
bool parse_or_skip(HlslParser *p, void (*parse)(HlslParser *p, void *context), void *context);

/* specifier.c: types. */
void parser_add_modifiers(HlslCompiler *c);
bool parser_at_type(HlslParser *p);
Specifier parse_specifier(HlslParser *p);
const HlslType *parse_dimensions(HlslParser *p, const HlslType *element);
/* Gives a matrix without a row_major or column_major keyword the packing that #pragma pack_matrix has set here. */
const HlslType *parser_apply_pack_matrix(HlslParser *p, const HlslType *type);
/* Reports an error for any modifier outside `allowed`. `what` names the declaration in the message. */
void parser_allow_modifiers(HlslParser *p, const Specifier *specifier, uint32_t allowed, const char *what);
void parse_typedef(HlslParser *p);

/* interface.c: interfaces, and the classes that implement them. */
const HlslType *parse_interface(HlslParser *p);
/* Reports an error unless a class has every method of the interfaces that it names, and notes the class in the unit. */
void parser_check_class(HlslParser *p, const HlslType *type, SourceLocation location);

/* declaration.c: what follows the specifiers. parse_variables appends the statements that initialize local variables to
 * `block`, which is null at global scope. */
void parse_variables(HlslParser *p, const Specifier *specifier, BufferDeclaration *buffer, Statement *block);
void parse_static_member(HlslParser *p, const Specifier *specifier);
bool parser_at_function(const HlslParser *p);
Function *parse_function_head(HlslParser *p, const Specifier *specifier, Attributes attributes, const HlslType *owner);
void parse_function_body(HlslParser *p, Function *function);
Variable *parse_declarator(HlslParser *p, const Specifier *specifier);
void parse_initializer_list(HlslParser *p, Expressions *parts);
void parse_initializer(HlslParser *p, Variable *variable);
/* Folds the initializer of a uniform, an annotation or a parameter into the variable's `initial`. */
void parser_evaluate_default(HlslParser *p, Variable *variable);
void parse_bindings(HlslParser *p, Variable *variable);

/* statement.c: statements. */
Attributes parse_attributes(HlslParser *p);
Statement *parser_new_statement(HlslParser *p, StatementKind kind, SourceLocation location);
/* Makes a static local variable, whose initializer reads other locals, get its value when control first reaches it. */
void parser_initialize_on_first_run(HlslParser *p, Variable *variable, Statement *block);
Statement *parse_block(HlslParser *p, bool has_scope);

/* expression.c: expressions. */
Expression *parse_expression(HlslParser *p);
Expression *parse_assignment(HlslParser *p);
Expressions parse_arguments(HlslParser *p);
/* Returns the value of a constant expression as a scalar of `base`. `what` names it in the error if it is not
 * constant. */
uint32_t parser_evaluate_constant(HlslParser *p, Expression *expression, BaseType base, const char *what);
uint32_t parse_constant(HlslParser *p, const char *what);

/* effect.c: the syntax of effects. */
Variables parse_annotations(HlslParser *p);
void parser_require_global(HlslParser *p);
Expression *parse_states(HlslParser *p, const HlslType *type);
Expression *parse_shader(HlslParser *p);
/* Parses a technique or an fxgroup. Returns false, with no token consumed, if neither starts here. */
bool parse_technique(HlslParser *p);
void parser_skip_brackets(HlslParser *p);

/* state_values.c: checks of the same syntax. */
/* Tells whether the next token is a word that only a state gives a meaning to, such as LINEAR. */
bool parser_at_state_word(HlslParser *p);
void parse_state_call(HlslParser *p, const Token *name);
void parse_state_value(HlslParser *p);
/* Returns the entry point that takes the arguments as its uniform parameters. */
Function *parse_entry_call(HlslParser *p, Expressions *arguments);
void parse_shader_arguments(HlslParser *p, const Token *keyword);

/* check.c: the type checker. Each function builds a typed expression from operands that are already checked, or reports
 * an error. */
Expression *check_new_node(HlslParser *p, ExpressionKind kind, SourceLocation location, const HlslType *type,
                           Expression *const *operands, uint32_t count);
Expression *check_literal(HlslParser *p, SourceLocation location, BaseType base, uint32_t bits);
Expression *check_variable(HlslParser *p, SourceLocation location, Variable *variable);
/* check_is_convertible tells whether an implicit conversion exists. check_conversion reports an error if it does not,
 * and warns of a truncation. check_convert also builds the conversion's node. */
bool check_is_convertible(HlslCompiler *c, const HlslType *from, const HlslType *to);
void check_conversion(HlslParser *p, SourceLocation location, const HlslType *from, const HlslType *to);
Expression *check_convert(HlslParser *p, Expression *value, const HlslType *type);
Expression *check_cast(HlslParser *p, SourceLocation location, Expression *value, const HlslType *type);
Expression *check_construct(HlslParser *p, SourceLocation location, const HlslType *type, Expressions parts);
Expression *check_condition(HlslParser *p, Expression *value);
const HlslType *check_numeric(HlslParser *p, const Expression *value);
/* check_common_shape and check_common_base give the shape and the base type to which the operands of one operation are
 * converted. */
const HlslType *check_common_shape(HlslParser *p, SourceLocation location, const HlslType *a, const HlslType *b);
BaseType check_common_base(Expression *const *operands, uint32_t count);
Expression *check_unary(HlslParser *p, const Token *op, Expression *value);
Expression *check_binary(HlslParser *p, SourceLocation location, unsigned op, Expression *left, Expression *right);
Expression *check_conditional(HlslParser *p, SourceLocation location, Expression *test, Expression *yes,
                              Expression *no);
bool check_is_writable(const HlslParser *p, const Expression *target);
/* Reports an error unless the expression is a writable lvalue, and records the store. Returns the expression to assign
 * to. */
Expression *check_lvalue(HlslParser *p, Expression *target);
Expression *check_assign(HlslParser *p, SourceLocation location, unsigned op, Expression *target, Expression *value);
const StructField *check_find_field(const HlslType *type, const Name *name);
Expression *check_member(HlslParser *p, Expression *whole, const Token *name);
Expression *check_index(HlslParser *p, SourceLocation location, Expression *whole, Expression *index);

/* overload.c and intrinsic_call.c: calls. */
Expression *check_call(HlslParser *p, SourceLocation location, Name *name, Expressions arguments);
/* Returns the overloads of a method of the struct or of its base classes, or null. */
Function *check_find_method(HlslParser *p, const HlslType *type, const Name *name);
Expression *check_method(HlslParser *p, Expression *object, const Token *name, Expressions arguments);
/* Builds the call of an intrinsic. `first` is the intrinsic's first overload. For a method, the object is the first
 * argument. */
Expression *check_intrinsic(HlslParser *p, SourceLocation location, const Intrinsic *first, bool is_method,
                            Expressions arguments);
