// Reading .cfg files and values.
#include "mem/address_map.h"
#include "support/loops.h"

#include <stdlib.h>

static gsim_config *load_text(const char *text, gsim_error *error) {
    write_scratch(text, strlen(text));
    return gsim_config_load(scratch_path(), error);
}

static void files_read_however_they_were_saved(void) {
    static const char *const texts[] = {
        "[l2]\nsize = 25 MiB\n",
        "\xEF\xBB\xBF[l2]\r\nsize = 25 MiB\r\n",
        "[l2]\rsize=25MiB",
        "  [ L2 ]\n\n\tSIZE\t=\t25 mib  # half\n",
        "l2.size: 26214400 ; bytes\n",
        "\xEF\xBB\xBF# a comment\n[gpu]\nl2.size = 0.0244140625 GiB\n",
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        gsim_error error;
        uint64_t size = 0, sms = 0;
        set_case("in text %zu", i);
        gsim_config *config = load_text(texts[i], &error);
        REQUIRE(config && gsim_config_get(config, "l2.size", &size, &error) &&
                    gsim_config_get(config, "gpu.sms", &sms, &error),
                &error);
        EXPECT_EQUAL(size, 25 << 20);
        EXPECT_EQUAL(sms, 132);
        gsim_config_free(config);
    }
}

static void a_config_builds_on_its_base(void) {
    gsim_error error;
    uint64_t sms = 0, clock = 0;
    gsim_config *config = load_text("base = H100-PCIe\nclock.core = 1GHz\n", &error);
    REQUIRE(config && gsim_config_get(config, "gpu.sms", &sms, &error) &&
                gsim_config_get(config, "clock.core", &clock, &error),
            &error);
    EXPECT_EQUAL(sms, 114);
    EXPECT_EQUAL(clock, 1000);
    gsim_config_free(config);
    char circle[512];
    snprintf(circle, sizeof circle, "base = %s\n", scratch_path());
    CU_ASSERT_PTR_NULL(load_text(circle, &error));
    EXPECT_CONTAINS(error.message, "form a circle");
}

static void errors_name_the_line_and_cause(void) {
    static const char *const cases[][2] = {
        {"[l2]\nsise = 1MiB", ":2: unknown option 'l2.sise'; the nearest is 'l2.size'"},
        {"\n\ngpu.sms = 0", ":3: gpu.sms: '0' is out of range (1 to 1024)"},
        {"gpu.sms = 99999999999999999999999", "out of range"},
        {"gpu.sms = 1.5", "is not a whole number"},
        {"gpu.sms = -1", "is not a whole number"},
        {"gpu.sms =", "is not a whole number"},
        {"l2.size = 25 MB", "is not a size in B, KiB, MiB or GiB"},
        {"sm.scheduler = fastest", "greedy_youngest, greedy_oldest, round_robin, two_level"},
        {"gpu.sms = 1\n[gpu]\nsms = 2", ":3: gpu.sms is already set on line 1"},
        {"[gpu\n", ":1: expected '[section]' or 'key = value'"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        gsim_error error = {0};
        CU_ASSERT_PTR_NULL(load_text(cases[i][0], &error));
        EXPECT_EQUAL(error.status, GSIM_BAD_INPUT);
        EXPECT_CONTAINS(error.message, cases[i][1]);
    }
}

// Whole rounds of lines must fill each owner's places from 0, with no gap and none taken twice.
static void expect_even_spread(const AddressMap *map, uint32_t owners,
                               Place (*place_of)(const AddressMap *, uint32_t)) {
    const uint32_t lines = 3 * map->lanes.value * map->granule_lines.value, share = lines / owners;
    bool *taken = calloc(lines, sizeof *taken);
    uint32_t filled = 0;
    for (uint32_t line = 0; line < lines; line++) {
        const Place place = place_of(map, line);
        if (place.owner >= owners || place.index >= share) continue;
        filled += !taken[place.owner * share + place.index];
        taken[place.owner * share + place.index] = true;
    }
    EXPECT_EQUAL(filled, lines);
    free(taken);
}

static void any_counts_of_slices_and_channels_are_evenly_used(void) {
    gsim_config *config = config_with("");
    uint64_t state = 1;
    for (int round = 0; round < 50; round++) {
        const uint32_t slices = 1 + random_below(&state, 100),
                       channels = 1 + random_below(&state, 100);
        config->l2_slices = slices;
        config->dram_channels = channels;
        const AddressMap map = gs_address_map(config);
        set_case("with %u slices and %u channels", slices, channels);
        expect_even_spread(&map, slices, home_place);
        expect_even_spread(&map, channels, channel_place);
    }
    gsim_config_free(config);
}

TEST_MAIN(TEST(files_read_however_they_were_saved), TEST(a_config_builds_on_its_base),
          TEST(errors_name_the_line_and_cause),
          TEST(any_counts_of_slices_and_channels_are_evenly_used))
