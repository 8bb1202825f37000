// Runs a file's tests as one CUnit suite, and assertions that show what they found.
#pragma once

#include "base/bits.h"

#include <CUnit/CUnit.h>
#include <gsim/gsim.h>

int run_tests(const CU_TestInfo *tests);

#define TEST(function) \
    { #function, function }
#define TEST_MAIN(...)                                                           \
    int main(void) {                                                             \
        return run_tests((const CU_TestInfo[]){__VA_ARGS__, CU_TEST_INFO_NULL}); \
    }

// What a failed assertion was looking at, for tests that loop over cases.
__attribute__((format(printf, 1, 2))) void set_case(const char *format, ...);

void expect_within(uint64_t value, uint64_t least, uint64_t most, const char *what,
                   const char *file, uint32_t line);
void expect_equal(uint64_t value, uint64_t expected, const char *what, const char *file,
                  uint32_t line);
void expect_contains(const char *text, const char *part, const char *file, uint32_t line);
#define EXPECT_WITHIN(value, least, most) \
    expect_within(value, least, most, #value, __FILE__, __LINE__)
#define EXPECT_EQUAL(value, expected) expect_equal(value, expected, #value, __FILE__, __LINE__)
#define EXPECT_CONTAINS(text, part) expect_contains(text, part, __FILE__, __LINE__)

// Ends the test program, showing the error.
_Noreturn void give_up(const gsim_error *error, const char *file, uint32_t line);
#define REQUIRE(succeeded, error) ((succeeded) ? (void)0 : give_up(error, __FILE__, __LINE__))

// A file that is removed when the tests end.
const char *scratch_path(void);
void write_scratch(const void *data, size_t size);
