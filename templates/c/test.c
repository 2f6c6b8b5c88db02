#undef NDEBUG
#include <assert.h>
#include <stdio.h>

#include "harness.h"

static harness_bytes name(const harness_view *view, uint32_t id) {
    (void)view, (void)id;
    return (harness_bytes){"pay", 3};
}

static uint32_t verdict_on_a_sink_call(uint8_t label) {
    const harness_plugin *plugin = harness_plugin_entry();
    harness_record event = {
        .kind = HARNESS_KIND_CALL, .effect = HARNESS_EFFECT_EXTERNAL, .label = label};
    harness_host host = {.name = name};
    harness_view view = {.event = &event, .history = &event, .host = &host};
    harness_bytes detail = {0};
    void *instance = plugin->create();
    uint32_t verdict = plugin->decide(instance, &view, &detail);
    plugin->destroy(instance);
    return verdict;
}

int main(void) {
    assert(verdict_on_a_sink_call(0) == HARNESS_ALLOW);
    assert(verdict_on_a_sink_call(HARNESS_UNTRUSTED) == HARNESS_DENY);
    puts("ok");
}
