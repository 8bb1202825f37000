// The device layer without CUDA's APIs: memory, handles, events and captures.
#include "support/loops.h"

#undef REQUIRE // the device layer has its own
#include "device/graph.h"
#include "device/memory.h"

static Device *open_device(void) {
    gsim_error error;
    gsim_config *config = config_with("gpu.sms = 2\ngpu.memory = 64 MiB");
    Device *device =
        gs_device_create(config, &(DeviceSettings){"test", .engine = {.threads = 1}}, &error);
    if (!device) give_up(&error, __FILE__, __LINE__);
    gsim_config_free(config);
    gs_device_enter(device);
    return device;
}

static void close_device(Device *device) {
    gs_device_leave(device);
    gs_device_destroy(device);
}

static void memory_is_counted_found_and_freed_once(void) {
    Device *device = open_device();
    void *first = NULL, *second = NULL;
    uint64_t base = 0;
    size_t size = 0;
    EXPECT_EQUAL(gs_allocate(device, &first, 40 << 20, ALLOCATION_DEVICE), STATUS_OK);
    EXPECT_EQUAL(gs_allocate(device, &second, 40 << 20, ALLOCATION_DEVICE), STATUS_DEVICE_FULL);
    EXPECT_EQUAL(gs_find_range(device, &base, &size, address_of(first) + 1000, 1), STATUS_OK);
    EXPECT_EQUAL(base, address_of(first));
    EXPECT_EQUAL(size, 40 << 20);
    EXPECT_EQUAL(gs_memory_kind(device, base), MEMORY_DEVICE);
    EXPECT_EQUAL(gs_memory_kind(device, address_of(&size)), MEMORY_PAGEABLE);
    EXPECT_EQUAL(gs_free(device, (char *)first + 256, ALLOCATION_DEVICE), STATUS_BAD_VALUE);
    EXPECT_EQUAL(gs_free(device, first, ALLOCATION_DEVICE), STATUS_OK);
    EXPECT_EQUAL(gs_free(device, first, ALLOCATION_DEVICE), STATUS_BAD_VALUE);
    EXPECT_EQUAL(gs_allocate(device, &second, 40 << 20, ALLOCATION_DEVICE), STATUS_OK);
    close_device(device);
}

static void an_event_has_a_time_only_while_it_is_recorded_and_alive(void) {
    Device *device = open_device();
    Stream *stream = NULL;
    void *event = NULL;
    float milliseconds = -1;
    EXPECT_EQUAL(gs_stream_create(device, &stream, 0, 0), STATUS_OK);
    EXPECT_EQUAL(gs_event_create(device, &event, 0), STATUS_OK);
    EXPECT_EQUAL(gs_event_elapsed(device, &milliseconds, event, event), STATUS_BAD_HANDLE);
    EXPECT_EQUAL(gs_event_record(device, event, stream, false), STATUS_OK);
    EXPECT_EQUAL(gs_event_wait(device, event), STATUS_OK);
    EXPECT_EQUAL(gs_event_elapsed(device, &milliseconds, event, event), STATUS_OK);
    EXPECT_EQUAL(milliseconds == 0, true);
    EXPECT_EQUAL(gs_event_destroy(device, event), STATUS_OK);
    EXPECT_EQUAL(gs_event_query(device, event), STATUS_BAD_HANDLE);
    close_device(device);
}

static void a_wait_spoils_a_capture(void) {
    Device *device = open_device();
    Stream *stream = NULL;
    Graph *graph = NULL;
    EXPECT_EQUAL(gs_stream_create(device, &stream, 0, 0), STATUS_OK);
    EXPECT_EQUAL(gs_capture_begin(device, stream, CAPTURE_GLOBAL), STATUS_OK);
    EXPECT_EQUAL(gs_stream_wait(device, stream), STATUS_IN_CAPTURE);
    EXPECT_EQUAL(gs_capture_end(device, stream, &graph), STATUS_CAPTURE_SPOILT);
    EXPECT_EQUAL(gs_stream_wait(device, stream), STATUS_OK);
    close_device(device);
}

TEST_MAIN(TEST(memory_is_counted_found_and_freed_once),
          TEST(an_event_has_a_time_only_while_it_is_recorded_and_alive),
          TEST(a_wait_spoils_a_capture))
