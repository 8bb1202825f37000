#include "support/harness.h"

#include <CUnit/Basic.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <unistd.h>

static char current_case[512];
static char scratch[] = "scratch-XXXXXX";

const char *scratch_path(void) {
    return scratch;
}

void write_scratch(const void *data, size_t size) {
    FILE *file = fopen(scratch, "wbe");
    REQUIRE(file && fwrite(data, 1, size, file) == size && fclose(file) == 0,
            &((gsim_error){GSIM_FAILED, "cannot write the scratch file"}));
}

void set_case(const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(current_case, sizeof current_case, format, values);
    va_end(values);
}

void expect_within(uint64_t value, uint64_t least, uint64_t most, const char *what,
                   const char *file, uint32_t line) {
    char message[1024];
    snprintf(message, sizeof message,
             "%s is %" PRIu64 " (0x%" PRIx64 "), not %" PRIu64 " (0x%" PRIx64 ") to %" PRIu64 " %s",
             what, value, value, least, least, most, current_case);
    CU_assertImplementation(value >= least && value <= most, line, message, file, "", CU_FALSE);
}

void expect_equal(uint64_t value, uint64_t expected, const char *what, const char *file,
                  uint32_t line) {
    expect_within(value, expected, expected, what, file, line);
}

void expect_contains(const char *text, const char *part, const char *file, uint32_t line) {
    char message[2048];
    snprintf(message, sizeof message, "'%.1000s' lacks '%.400s' %s", text, part, current_case);
    CU_assertImplementation(strstr(text, part) != NULL, line, message, file, "", CU_FALSE);
}

void give_up(const gsim_error *error, const char *file, uint32_t line) {
    fprintf(stderr, "%s:%u: %s %s\n", file, line, error->message, current_case);
    unlink(scratch);
    exit(EXIT_FAILURE);
}

static void clear_case(void) {
    current_case[0] = 0;
}

int run_tests(const CU_TestInfo *tests) {
    if (close(mkstemp(scratch)) != 0 || CU_initialize_registry() != CUE_SUCCESS)
        return EXIT_FAILURE;
    CU_Suite *suite = CU_add_suite_with_setup_and_teardown("gsim", NULL, NULL, clear_case, NULL);
    for (; tests->pName; tests++) CU_add_test(suite, tests->pName, tests->pTestFunc);
    CU_basic_set_mode(CU_BRM_VERBOSE);
    const bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    unlink(scratch);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
