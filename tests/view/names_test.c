#include "tests/support/test.h"

#include "nios-gprof/base/memory.h"
#include "nios-gprof/view/names.h"

/* As printed, short and bare. */
static const char *const alone[][3] = {
    {"uart_write", "uart_write", "uart_write"},
    {"emit.isra.0", "emit.isra.0", "emit.isra.0"},
    {"<unknown>", "<unknown>", "<unknown>"},
    {"(1) x", "(1) x", "(1) x"},
    {"a::b<(c", "a::b<(c", "a::b<(c"},
    {"run(int) [clone .part.0] [clone .cold]", "run.part.0.cold", "run"},
    {"void std::__detail::Executor<char const*, std::allocator<int>, true>::handle_repeat(long)",
     "Executor<…>::handle_repeat", "std::__detail::Executor::handle_repeat"},
    {"unsigned int hal::max<int>(int, int)", "hal::max<…>", "hal::max"},
    {"a::Box::name[abi:cxx11]() const &", "Box::name", "a::Box::name"},
    {"(anonymous namespace)::step()", "step", "(anonymous namespace)::step"},
    {"m::n::f(int) const::{lambda(char)#1}::operator()(char) const", "n::f::{lambda#1}::operator()",
     "m::n::f::{lambda(char)#1}::operator()"},
    {"bool a::Vec::operator< <int>(int)", "Vec::operator< <…>", "a::Vec::operator< "},
    {"S std::operator+<char>(S&&)", "std::operator+<…>", "std::operator+"},
    {"a::Vec::operator->()", "Vec::operator->", "a::Vec::operator->"},
    {"operator new[](unsigned long)", "operator new[]", "operator new[]"},
    {"a::Vec::operator unsigned int() const", "Vec::operator unsigned int",
     "a::Vec::operator unsigned int"},
    {"std::enable_if<((N)<(4)), int>::type f<3>()", "f<…>", "f"},
    {"virtual thunk to a::B::~B()", "virtual thunk to B::~B", "a::B::~B"},
    {"core::fmt::Formatter::pad::h0123456789abcdef", "Formatter::pad", "core::fmt::Formatter::pad"},
    {"<hal::Uart<T> as core::fmt::Write>::write_str", "<Uart<…> as Write>::write_str",
     "hal::Uart::write_str"},
    {"<hal::Uart>::send::<u8>", "Uart::send::<…>", "hal::Uart::send"},
    {"core::num::<impl core::fmt::Display for u32>::fmt", "<impl Display for u32>::fmt",
     "core::num::u32::fmt"},
    {"app::tasks::blink::{{closure}}", "tasks::blink::{{closure}}",
     "app::tasks::blink::{{closure}}"},
};

TEST(a_name_alone_is_its_class_and_function)
{
    for (size_t i = 0; i < COUNT_OF(alone); i++) {
        char **names = short_names_create(alone[i], 1), *bare = bare_name(alone[i][0]);
        assert_string_equal(names[0], alone[i][1]);
        assert_string_equal(bare, alone[i][2]);
        short_names_destroy(names);
        free(bare);
    }
}

TEST(names_keep_what_tells_them_apart)
{
    static const char *const cases[][2] = {
        {"x::Ex<char, std::less<int>, true>::run(int)", "Ex<…, true>::run"},
        {"x::Ex<char, std::less<int>, false>::run(int)", "Ex<…, false>::run"},
        {"x::Ex<char, std::less<int>, false>::stop(int)", "Ex<…>::stop"},
        {"Q<std::pair<int, a::Small>, 8>::put()", "Q<pair<…, Small>, …>::put"},
        {"Q<std::pair<int, a::Large>, 8>::put()", "Q<pair<…, Large>, …>::put"},
        {"P<spi::Port>::get()", "P<spi::Port>::get"},
        {"P<i2c::Port>::get()", "P<i2c::Port>::get"},
        {"f(int)", "f(int)"},
        {"f(int, char)", "f(int, …)"},
        {"f()", "f()"},
        {"g(std::string const&)", "g(…)"},
        {"g", "g"},
        {"V::at(int)", "V::at(…)"},
        {"V::at(int) const", "V::at(…) const"},
        {"hal::spi::Port::init()", "spi::Port::init"},
        {"hal::i2c::Port::init()", "i2c::Port::init"},
        {"a::B::same(int)", "B::same"},
        {"a::B::same(int)", "B::same"},
        {"int h<T>()", "int h<T>()"},
        {"long h<T>()", "long h<T>()"},
    };
    const char *full[COUNT_OF(cases)];
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        full[i] = cases[i][0];
    char **names = short_names_create(full, COUNT_OF(cases));
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(names[i], cases[i][1]);
    short_names_destroy(names);
}

TEST(different_names_stay_different_whatever_they_hold)
{
    static const char *const pieces[] = {
        "a",   "b",  "::", "::", "<", ">", "(",  ")", ",",      " ",        "{",    "}",
        "<a>", "()", "[",  "]",  "&", "é", "->", ":", " const", "operator", " as ", "<impl "};
    enum { NAMES = 4000, MOST_PIECES = 9 };
    char **full = NEW_ZEROED(char *, NAMES + 1);
    uint32_t seed = 1;
    for (size_t i = 0; i < NAMES; i++) {
        full[i] = NEW_ZEROED(char, MOST_PIECES * sizeof "operator");
        char *end = full[i];
        for (size_t piece = 0; piece <= i % MOST_PIECES; piece++) {
            seed = seed * 1664525 + 1013904223;
            end = stpcpy(end, pieces[(seed >> 16) % COUNT_OF(pieces)]);
        }
        char *bare = bare_name(full[i]);
        assert_true(strlen(bare) <= strlen(full[i]));
        free(bare);
    }
    char **names = short_names_create((const char *const *)full, NAMES);
    for (size_t i = 0; i < NAMES; i++)
        for (size_t j = 0; j < i; j++)
            if (*names[i] == *names[j] && strcmp(names[i], names[j]) == 0)
                assert_string_equal(full[i], full[j]);
    short_names_destroy(names);
    short_names_destroy(full);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_name_alone_is_its_class_and_function),
        cmocka_unit_test(names_keep_what_tells_them_apart),
        cmocka_unit_test(different_names_stay_different_whatever_they_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
