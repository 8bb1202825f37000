#include "ptx/parse/constant.h"

#include "exec/number.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

enum { DEEPEST_EXPRESSION = 200 };

static bool is_real(Constant constant) {
    return constant.type == TYPE_F32 || constant.type == TYPE_F64;
}

static double real_value(Constant constant) {
    if (is_real(constant)) return gs_widen(constant.bits, constant.type);
    return constant.type == TYPE_S64 ? (double)(int64_t)constant.bits : (double)constant.bits;
}

uint64_t gs_constant_as(Constant constant, Type type) {
    if (type == TYPE_PRED) return constant.bits != 0;
    if (type == TYPE_B32 && constant.type == TYPE_F64) type = TYPE_F32;
    if ((type != TYPE_F32 && type != TYPE_F64) || type == constant.type) return constant.bits;
    return gs_narrow(real_value(constant), type, MOD_RN);
}

// The program that gsim runs inside may have chosen a locale with a decimal comma.
static double parse_decimal(const Lexer *lexer, char **end) {
    const locale_t plain = newlocale(LC_NUMERIC_MASK, "C", NULL);
    if (!plain) gs_raise_no_memory(lexer->arena);
    const double value = strtod_l(lexer->token.text, end, plain);
    freelocale(plain);
    return value;
}

static bool is_written_as_real(Slice number) {
    return memchr(number.text, '.', number.length) || memchr(number.text, 'e', number.length) ||
           memchr(number.text, 'E', number.length);
}

Constant gs_parse_literal(Lexer *lexer) {
    if (gs_lex_accept(lexer, "WARP_SZ")) return (Constant){WARP_LANES, TYPE_S64};
    if (lexer->kind != TOKEN_NUMBER) gs_lex_unexpected(lexer, "a number");
    const char *text = lexer->token.text;
    const int prefix = text[0] == '0' && lexer->token.length > 2 ? text[1] | 32 : 0;
    Constant constant = {.type = prefix == 'f' ? TYPE_F32 : prefix == 'd' ? TYPE_F64 : TYPE_S64};
    char *end = NULL;
    errno = 0;
    if (is_real(constant) || prefix == 'b')
        constant.bits = strtoull(text + 2, &end, prefix == 'b' ? 2 : 16);
    else
        constant.bits = strtoull(text, &end, 0);
    bool valid =
        errno == 0 && (!is_real(constant) || lexer->token.length == (prefix == 'f' ? 10 : 18));
    if (prefix != 'x' && !is_real(constant) && is_written_as_real(lexer->token)) {
        constant = (Constant){f64_bits(parse_decimal(lexer, &end)), TYPE_F64};
        valid = true;
    } else if (!is_real(constant) && (*end == 'U' || constant.bits >> 63)) {
        constant.type = TYPE_U64;
        end += *end == 'U';
    }
    if (!valid || end != lexer->rest) gs_lex_unexpected(lexer, "a valid number");
    gs_lex_next(lexer);
    return constant;
}

static Constant parse_conditional(Lexer *lexer, uint32_t depth);

// NOLINTBEGIN(misc-no-recursion): the depth is limited
static Constant parse_unary(Lexer *lexer, uint32_t depth) {
    if (depth > DEEPEST_EXPRESSION)
        gs_lex_fail(lexer, "an expression is nested more than %d deep", DEEPEST_EXPRESSION);
    if (lexer->kind != TOKEN_PUNCTUATION) return gs_parse_literal(lexer);
    if (gs_lex_accept(lexer, "(")) {
        const Type cast = gs_lex_accept(lexer, ".s64")   ? TYPE_S64
                          : gs_lex_accept(lexer, ".u64") ? TYPE_U64
                                                         : TYPE_NONE;
        const Constant inner = cast ? (Constant){0} : parse_conditional(lexer, depth + 1);
        gs_lex_expect(lexer, ")");
        return cast ? (Constant){parse_unary(lexer, depth + 1).bits, cast} : inner;
    }
    if (lexer->token.length != 1 || !strchr("+-!~", lexer->token.text[0]))
        gs_lex_unexpected(lexer, "a number");
    const char sign = gs_lex_next(lexer).text[0];
    const Constant value = parse_unary(lexer, depth + 1);
    if (sign == '!') return (Constant){!value.bits, TYPE_S64};
    if (sign == '~') return (Constant){~value.bits, TYPE_U64};
    if (sign == '+') return value;
    return (Constant){is_real(value) ? value.bits ^ sign_bit(value.type) : 0 - value.bits,
                      value.type};
}

static uint32_t precedence_of(const Lexer *lexer) {
    static const char *const levels[] = {" || ",    " && ",        " | ",     " ^ ",   " & ",
                                         " == != ", " < > <= >= ", " << >> ", " + - ", " * / % "};
    if (lexer->kind != TOKEN_PUNCTUATION || strchr(",;]})", lexer->token.text[0])) return 0;
    for (uint32_t level = 0; level < COUNT_OF(levels); level++)
        if (gs_list_has(levels[level], lexer->token)) return level + 1;
    return 0;
}

#define PAIR(first, second) ((first) + 256 * (second))

static Constant apply_real(const Lexer *lexer, int symbol, double a, double b) {
    switch (symbol) {
    case '+': return (Constant){f64_bits(a + b), TYPE_F64};
    case '-': return (Constant){f64_bits(a - b), TYPE_F64};
    case '*': return (Constant){f64_bits(a * b), TYPE_F64};
    case '/': return (Constant){f64_bits(a / b), TYPE_F64};
    case '<': return (Constant){a < b, TYPE_S64};
    case '>': return (Constant){a > b, TYPE_S64};
    case PAIR('<', '='): return (Constant){a <= b, TYPE_S64};
    case PAIR('>', '='): return (Constant){a >= b, TYPE_S64};
    case PAIR('=', '='): return (Constant){a == b, TYPE_S64};
    case PAIR('!', '='): return (Constant){a != b, TYPE_S64};
    default: gs_lex_fail(lexer, "this operator needs integers");
    }
}

static Constant apply(const Lexer *lexer, int symbol, Constant left, Constant right) {
    if (is_real(left) || is_real(right))
        return apply_real(lexer, symbol, real_value(left), real_value(right));
    const Type type = left.type == TYPE_S64 && right.type == TYPE_S64 ? TYPE_S64 : TYPE_U64;
    const Int128 a = exact(left.bits, type), b = exact(right.bits, type);
    if ((symbol == '/' || symbol == '%') && b == 0)
        gs_lex_fail(lexer, "a constant expression divides by zero");
    switch (symbol) {
    case '+': return (Constant){left.bits + right.bits, type};
    case '-': return (Constant){left.bits - right.bits, type};
    case '*': return (Constant){left.bits * right.bits, type};
    case '/': return (Constant){(uint64_t)(a / b), type};
    case '%': return (Constant){left.bits % right.bits, TYPE_S64};
    case '&': return (Constant){left.bits & right.bits, TYPE_U64};
    case '|': return (Constant){left.bits | right.bits, TYPE_U64};
    case '^': return (Constant){left.bits ^ right.bits, TYPE_U64};
    case PAIR('<', '<'): return (Constant){left.bits << (right.bits & 63), left.type};
    case PAIR('>', '>'):
        return (Constant){(uint64_t)(exact(left.bits, left.type) >> (right.bits & 63)), left.type};
    case PAIR('&', '&'): return (Constant){a && b, TYPE_S64};
    case PAIR('|', '|'): return (Constant){a || b, TYPE_S64};
    default: return apply_real(lexer, symbol, (a > b) - (a < b), 0);
    }
}

static Constant parse_binary(Lexer *lexer, uint32_t least, uint32_t depth) {
    Constant left = parse_unary(lexer, depth);
    for (uint32_t precedence; (precedence = precedence_of(lexer)) >= least;) {
        const Slice symbol = gs_lex_next(lexer);
        const Constant right = parse_binary(lexer, precedence + 1, depth + 1);
        left =
            apply(lexer, PAIR(symbol.text[0], symbol.length > 1 ? symbol.text[1] : 0), left, right);
    }
    return left;
}

static Constant parse_conditional(Lexer *lexer, uint32_t depth) {
    const Constant condition = parse_binary(lexer, 1, depth);
    if (!gs_lex_accept(lexer, "?")) return condition;
    const Constant if_true = parse_conditional(lexer, depth + 1);
    gs_lex_expect(lexer, ":");
    const Constant if_false = parse_conditional(lexer, depth + 1);
    return condition.bits ? if_true : if_false;
}
// NOLINTEND(misc-no-recursion)

Constant gs_parse_constant(Lexer *lexer) {
    return parse_conditional(lexer, 0);
}

uint64_t gs_parse_integer(Lexer *lexer, uint64_t most, const char *what) {
    const Constant constant = gs_parse_constant(lexer);
    if (is_real(constant) || constant.bits > most)
        gs_lex_fail(lexer, "%s must be a whole number from 0 to %" PRIu64, what, most);
    return constant.bits;
}
